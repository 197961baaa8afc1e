#pragma once

#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// Where weights are measured finely, a weight names its link. Each link of A votes for the ends of
/// the link of B whose weight is nearest, and a row gets the column that has most of its votes.
/// Empty unless half of the smaller graph's nodes are paired so.
[[nodiscard]] Matching pair_by_equal_weights(const LocalProblem& problem);

}  // namespace fovea::matching
