#pragma once

#include <array>
#include <cstdint>

#include "matching/growth/side.hpp"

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

/// For each owned row. Collective.
[[nodiscard]] LargeVector<Features> features_of(const GraphSide& side);

/// The same for a copy of the graph in which each link survives with chance `kept`. Collective.
[[nodiscard]] LargeVector<Features> features_of_thinned(const GraphSide& side, float kept);

}  // namespace fovea::matching
