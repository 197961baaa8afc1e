#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "matching/graph/links.hpp"

namespace fovea::matching {

/// Measures how the ball around a node grows, in a graph that is held whole. In meshes and other
/// spatial graphs, where degrees say little, this shows borders and curvature, and a lost link
/// hardly changes it.
class BallShape {
 public:
  static constexpr int count = 8;

  explicit BallShape(const Links& graph);

  /// Numbers of about unit size: how closely knit the first two shells are, then the radii at
  /// which the ball holds 12, 24, ... nodes.
  [[nodiscard]] std::array<float, count> operator()(Node centre);

  /// The nodes that the last call reached, nearest first.
  [[nodiscard]] std::span<const Node> ball() const { return std::span(ball_).first(size_); }

 private:
  /// @return The links followed.
  std::int64_t reach_from(Node node, Node centre);

  Links graph_;
  LargeVector<Node> reached_from_;
  std::vector<Node> ball_;
  std::size_t size_ = 0;
};

}  // namespace fovea::matching
