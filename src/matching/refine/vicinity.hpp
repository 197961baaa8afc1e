#pragma once

#include "matching/refine/refine.hpp"

namespace fovea::matching {

/// Like `refine`. If the second graph is by far the larger, only the part of it around the columns
/// that are paired or favoured takes part, so that the work follows the first.
[[nodiscard]] MatchResult refine_in_vicinity(const LocalProblem& problem, const Matching& start,
                                             const RefineOptions& options, Run& run,
                                             const Run::Save& save_context = {});

}  // namespace fovea::matching
