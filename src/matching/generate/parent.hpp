#pragma once

#include <cstdint>
#include <functional>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/generate.hpp"

namespace fovea::matching {

/// The graph that both copies come from, as a recipe of which any rank can make any part.
struct ParentGraph {
  static constexpr Edge no_edge{no_node, no_node};

  Node nodes = 0;
  std::int64_t draws = 0;
  /// The edge of a draw, or no_edge. Several draws may give the same edge.
  std::function<Edge(std::int64_t draw)> edge;
  std::function<double(Edge)> weight{};  ///< Empty if there are no weights.
  double weight_noise = 0;
  bool directed = false;
  bool keeps_loops = false;
};

/// Collective if `options.parent` is set.
[[nodiscard]] ParentGraph make_parent(const PairOptions& options);

}  // namespace fovea::matching
