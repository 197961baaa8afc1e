#pragma once

#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// The stages of `match`, for checked inputs with at least one node each. Ties break on node ids,
/// so those of the two graphs must be unrelated. Collective.
[[nodiscard]] MatchResult run_pipeline(const Graph& a, const Graph& b, const Knowledge& knowledge,
                                       const MatchOptions& options, Run& run);

}  // namespace fovea::matching
