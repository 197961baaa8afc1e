#pragma once

#include "matching/refine/refine.hpp"

namespace fovea::matching {

/// Like `refine_in_vicinity`, whose work follows the rows. If the first graph is by far the larger,
/// the two change places for it.
[[nodiscard]] MatchResult refine_from_smaller_side(LocalProblem problem, const Matching& start,
                                                   const RefineOptions& options, Run& run,
                                                   const Run::Save& save_context);

}  // namespace fovea::matching
