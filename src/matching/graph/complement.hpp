#pragma once

#include "fovea/core/graph.hpp"

namespace fovea::matching {

/// Whether a graph has most of the edges that it could have, and no weights. Collective.
[[nodiscard]] bool is_nearly_complete(const Graph& graph);

/// The edges that an unweighted graph lacks, and the loops that it has.
[[nodiscard]] Graph complement(const Graph& graph);

}  // namespace fovea::matching
