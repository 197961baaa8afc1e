// Samples tell how sure a row is if the matching as a whole is right. Whether it is, they cannot
// tell: a chance fit is as hard to leave as a true one.
#pragma once

#include <algorithm>
#include <cmath>

namespace fovea::matching {

/// In nats, of a link that has these odds of being there.
[[nodiscard]] inline float surprise(float odds) { return std::log(1 + 1 / odds); }

/// What a matching conserves, and what it had to choose from.
struct Overlap {
  /// Of the edges of the graph that has fewer.
  [[nodiscard]] double loss() const {
    return 1 - conserved / std::max(1.0, std::min(edges_a, edges_b));
  }

  bool directed = false;
  double nodes = 0;  ///< Of the larger graph.
  double rows = 0;   ///< That no seed holds, as `columns`.
  double columns = 0;
  double pairs = 0;  ///< Those rows that conserve an edge.
  double edges_a = 0;
  double edges_b = 0;
  double conserved = 0;
  // What the conserved edges say, in nats.
  double by_degrees = 0;    ///< Against graphs that are random but for their degrees.
  double by_triangles = 0;  ///< Against graphs that also close triangles as these do.
  double by_weights = 0;
  double by_clues = 0;
  double log_symmetries = 0;  ///< Of the graph that has fewer.
};

/// The one test of relatedness: the probability that the fit is more than the best of all matchings
/// would reach by chance.
[[nodiscard]] float relatedness(const Overlap& overlap);

[[nodiscard]] constexpr bool is_unrelated(double relatedness) { return relatedness <= 0.5; }

}  // namespace fovea::matching
