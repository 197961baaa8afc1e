#pragma once

#include <array>
#include <cstdint>

#include "core/shared_array.hpp"
#include "matching/grow/side.hpp"

namespace fovea::matching {

/// Means of bounded functions of the degrees and marks up to three links away from a node. They
/// are the low terms of an orthogonal expansion of its neighbourhood tree, so they say different
/// things, and they use degrees by quantile, so they survive the loss of edges.
struct Features {
  static constexpr int count = 24;
  /// The last two depend on the node's own degree alone.
  static constexpr int of_own_degree = 2;
  std::array<std::int16_t, count> values{};
};

/// Finds features by passing messages along the links. All operations are collective.
class FeatureFinder {
 public:
  /// What a node tells its neighbours: eight bytes, since they read it at random.
  using Message = std::array<std::uint8_t, 8>;

  FeatureFinder(const Machine& machine, Node most_nodes) : board_(machine, most_nodes) {}

  /// For each owned row.
  [[nodiscard]] LargeVector<Features> of(const GraphSide& side);
  /// For some owned rows, in ascending order, of a copy of the graph in which each link survives
  /// with chance `kept`.
  [[nodiscard]] LargeVector<Features> of_thinned(const GraphSide& side, float kept,
                                                 std::span<const Node> rows);

 private:
  /// A rank's rows have neighbours everywhere, so ghosts would outnumber them many times.
  SharedArray<Message> board_;
};

}  // namespace fovea::matching
