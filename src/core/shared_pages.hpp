#pragma once

#include <mpi.h>

#include <cstddef>

namespace fovea {

/// Zeroed memory that the ranks of one node all map. Unlike an MPI window it lies on huge pages,
/// where the kernel has them, and random reading is otherwise bound by address translation.
class SharedPages {
 public:
  /// Whether the node has room. Touching pages past it would kill the process. Collective.
  [[nodiscard]] static bool fit(MPI_Comm node, std::size_t size);

  /// Collective.
  SharedPages(MPI_Comm node, std::size_t size);
  ~SharedPages();
  SharedPages(const SharedPages&) = delete;
  SharedPages& operator=(const SharedPages&) = delete;

  [[nodiscard]] std::byte* data() const { return data_; }

 private:
  std::size_t size_;
  void* reserved_ = nullptr;  ///< A huge page longer than `size_`, so that it can be aligned.
  std::byte* data_ = nullptr;
};

}  // namespace fovea
