#include "fovea/core/large_vector.hpp"

#include <sys/mman.h>

#include <new>

#include "core/pages.hpp"

namespace fovea {
namespace {

constexpr std::align_val_t cache_line{64};

}  // namespace

void* allocate_large(std::size_t bytes) {
  if (bytes < huge_page) return ::operator new(bytes, cache_line);
  // The kernel aligns a mapping of whole huge pages. Its unused end is never touched.
  void* block = mmap(nullptr, in_whole_huge_pages(bytes), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  madvise(block, bytes, MADV_HUGEPAGE);
  return block;
}

void release_large(void* block, std::size_t bytes) noexcept {
  if (bytes < huge_page) {
    ::operator delete(block, cache_line);
  } else {
    munmap(block, in_whole_huge_pages(bytes));
  }
}

}  // namespace fovea
