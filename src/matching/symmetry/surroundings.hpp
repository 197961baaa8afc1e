#pragma once

#include <cstdint>
#include <vector>

#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// Signatures that see what colour refinement cannot: cycles. They are equal for nodes that an
/// isomorphism pairs.
class Surroundings {
 public:
  explicit Surroundings(const Links& graph) : graph_(graph), place_(graph.size(), no_node) {}

  /// Describes the layers round a node, as many whole ones as fit a budget of links.
  [[nodiscard]] std::uint64_t signature(Node centre, std::int64_t budget);

  /// Whether a budget has cut any signature short since the last call.
  [[nodiscard]] bool take_cut_short();

  [[nodiscard]] std::int64_t work() const { return work_; }

 private:
  struct Reached {
    Node node;
    std::uint64_t links;  ///< A digest of those that lead to it from the layers so far.
  };

  const Links& graph_;
  std::vector<Reached> ball_;
  LargeVector<Node> place_;  ///< In `ball_`, or `no_node`.
  bool cut_short_ = false;
  std::int64_t work_ = 0;
};

}  // namespace fovea::matching
