#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "core/random.hpp"

namespace fovea::qap {

/// Nested groups of facilities (or locations) whose rows of the matrix are much alike.
class ClusterTree {
 public:
  ClusterTree() = default;
  /// Average linkage on the L1 distances between rows, in O(size^3). Only clusters that stand well
  /// apart from their parent are kept, so a matrix without structure has none.
  ClusterTree(std::span<const std::int64_t> matrix, int size);

  /// How many clusters have a peer: another of about their size, which they do not overlap.
  [[nodiscard]] int movable() const { return static_cast<int>(movable_.size()); }

  /// Whether most members are in such a cluster.
  [[nodiscard]] bool is_widespread() const;

  using Peers = std::pair<int, int>;

  [[nodiscard]] Peers draw_peers(Random& random) const;

  /// Among clusters of within twice the size of `like`, the one whose members weigh most, and the
  /// heaviest of its peers. Nothing unless both weights are positive.
  /// @param weights Of the members; it grows to hold those of all clusters.
  [[nodiscard]] std::optional<Peers> heaviest_peers(int like, std::vector<double>& weights) const;

  /// Appends pairs of their members, at random but so that parts of equal size meet.
  void pair_members(Peers peers, Random& random, std::vector<std::pair<int, int>>& pairs) const;

 private:
  /// Single members come first, and parts before their whole. One that was dissolved has no parts.
  struct Cluster {
    int members = 1;
    std::vector<int> parts{};  ///< Largest first.
    std::vector<int> peers{};
  };

  void find_peers(int size);
  template <class Visit>
  void for_each_member(int cluster, Random& random, Visit& visit) const;

  std::vector<Cluster> clusters_;
  std::vector<int> whole_;  ///< The clusters that have parts.
  std::vector<int> movable_;
};

}  // namespace fovea::qap
