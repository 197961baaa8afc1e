#pragma once

#include <array>

#include "fovea/core/graph.hpp"

namespace fovea::matching {

/// The two graphs without types. An edge's weight is instead the rank of its rarest type, from 1
/// for the commonest, which needs no known pair to mean about the same in both. If most edges have
/// types whose names the other graph has too, the types of one name share a rank. Collective.
[[nodiscard]] std::array<Graph, 2> types_as_weights(const Graph& a, const Graph& b);

}  // namespace fovea::matching
