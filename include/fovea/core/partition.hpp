#pragma once

#include <mpi.h>

#include <cstdint>
#include <span>
#include <vector>

namespace fovea {

/// A node's or neuron's global id: the same for any rank count.
using Node = std::int32_t;
inline constexpr Node no_node = -1;

/// Splits the ids 0..total-1 into one contiguous range for each rank. Ranges may be empty.
class Partition {
 public:
  Partition() = default;
  /// @param starts Each rank's first id, then the total.
  Partition(std::vector<Node> starts, int rank);

  /// Equal shares that start at multiples of `block`.
  [[nodiscard]] static Partition even(MPI_Comm comm, Node total, Node block = 1);
  /// Collective. Ranks own as many ids as they ask for.
  [[nodiscard]] static Partition of_sizes(MPI_Comm comm, Node owned);
  /// Shares of about equal work, in whole blocks.
  /// @param work For each block of `block` ids; the same on all ranks.
  [[nodiscard]] static Partition by_work(MPI_Comm comm, Node total, Node block,
                                         std::span<const std::int64_t> work);

  [[nodiscard]] Node total() const { return starts_.back(); }
  [[nodiscard]] Node first() const { return first_; }
  [[nodiscard]] Node owned() const { return owned_; }
  [[nodiscard]] bool owns(Node id) const {
    return static_cast<std::uint32_t>(id - first_) < static_cast<std::uint32_t>(owned_);
  }
  [[nodiscard]] int ranks() const { return static_cast<int>(starts_.size()) - 1; }
  [[nodiscard]] std::span<const Node> starts() const { return starts_; }

  [[nodiscard]] int owner(Node id) const {
    // Without branches, since ids come in no order.
    int low = 0;
    for (int count = ranks(); count > 1; count -= count / 2) {
      low += starts_[low + count / 2] <= id ? count / 2 : 0;
    }
    return low;
  }

 private:
  std::vector<Node> starts_{0, 0};
  Node first_ = 0;
  Node owned_ = 0;
};

}  // namespace fovea
