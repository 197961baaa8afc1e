#pragma once

namespace fovea::matching {

/// What a matching should be best at. The last three are sums over the conserved edges.
enum class Objective {
  likelihood,  ///< As many rows right as can be expected.
  overlap,     ///< One for each edge.
  min_weight,  ///< The smaller of the two weights.
  product,     ///< The product of the two weights.
};

}  // namespace fovea::matching
