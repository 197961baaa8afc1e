#pragma once

#include <cstddef>
#include <vector>

namespace fovea {

/// Memory aligned for any vector unit. Large blocks ask for huge pages, since random access to
/// them is otherwise bound by address translation, and return to the system when released.
[[nodiscard]] void* allocate_large(std::size_t bytes);
void release_large(void* block, std::size_t bytes) noexcept;

template <class T>
struct LargeAllocator {
  using value_type = T;
  LargeAllocator() = default;
  template <class U>
  explicit LargeAllocator(const LargeAllocator<U>& /*other*/) {}
  T* allocate(std::size_t count) { return static_cast<T*>(allocate_large(count * sizeof(T))); }
  void deallocate(T* block, std::size_t count) noexcept { release_large(block, count * sizeof(T)); }
  bool operator==(const LargeAllocator&) const = default;
};

/// A vector for arrays that grow with the problem.
template <class T>
using LargeVector = std::vector<T, LargeAllocator<T>>;

/// Gives a container's memory back, which clear() does not.
template <class Container>
void release(Container& container) {
  Container().swap(container);
}

}  // namespace fovea
