#pragma once

#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// The answer for all rows of `a` on every rank, from each rank's own. Collective.
[[nodiscard]] MatchResult gather_result(const Graph& a, MatchResult mine);

}  // namespace fovea::matching
