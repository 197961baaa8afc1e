#include "core/shared_pages.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <random>
#include <system_error>

#include "core/pages.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

// MPI's own message buffers grow in the same place.
constexpr std::size_t spare_shared_bytes_per_rank = std::size_t{8} << 20;
constexpr int collapse_advice = 25;  // MADV_COLLAPSE, which older headers lack

void require_success(bool success) {
  if (!success) throw std::system_error(errno, std::generic_category(), "shared memory");
}

/// The file loses its name while it is still empty, so a job that is killed leaves no memory taken.
int open_together(MPI_Comm node, std::size_t size) {
  const bool leads = rank_of(node) == 0;
  std::string name = fmt::format("/fovea-{}-{}", getpid(), std::random_device()());
  int file = leads ? shm_open(name.c_str(), O_RDWR | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR) : -1;
  broadcast(node, name);
  if (!leads) file = shm_open(name.c_str(), O_RDWR, 0);
  require_success(file >= 0);
  barrier(node);
  if (leads) require_success(shm_unlink(name.c_str()) == 0 && ftruncate(file, size) == 0);
  barrier(node);
  return file;
}

}  // namespace

bool SharedPages::fit(MPI_Comm node, std::size_t size) {
  std::error_code unknown;
  const auto room = std::filesystem::space("/dev/shm", unknown).available;
  const std::size_t needed = size + size_of(node) * spare_shared_bytes_per_rank;
  return !any_rank(node, unknown || needed > room);
}

SharedPages::SharedPages(MPI_Comm node, std::size_t size)
    : size_(in_whole_huge_pages(std::max<std::size_t>(size, 1))) {
  const int file = open_together(node, size_);
  std::size_t space = size_ + huge_page;
  void* start = reserved_ = mmap(nullptr, space, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require_success(reserved_ != MAP_FAILED);
  data_ = static_cast<std::byte*>(std::align(huge_page, size_, start, space));
  require_success(mmap(data_, size_, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) ==
                  data_);
  // Ranks take turns to claim the pages. The kernel collapses only a page that is in use.
  for (std::size_t at = rank_of(node) * huge_page; at < size_; at += size_of(node) * huge_page) {
    // Touching a page for which there is no room would be a SIGBUS.
    require_success(fallocate(file, 0, at, 1) == 0);
    data_[at] = std::byte{0};
    madvise(data_ + at, huge_page, collapse_advice);
    require_success(fallocate(file, 0, at, huge_page) == 0);
  }
  close(file);
}

SharedPages::~SharedPages() { munmap(reserved_, size_ + huge_page); }

}  // namespace fovea
