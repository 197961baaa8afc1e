#pragma once

#include "matching/task.hpp"

namespace fovea::matching::fitted {

/// Where the graphs say next to nothing, the likeliest pairs conserve few links, and most of them
/// are wrong anyway. The rows in doubt then get partners that conserve links, by annealing on
///
///     sum over pairs of 2 p / (1 - p) + conserved links - S3 * (other links between the partners)
///
/// A pair's p is its chance, and at least 1/2 for a clue's reciprocal best hit. The confidence
/// stays the field's. It leaves other answers as they are. Collective.
/// @param result The partners that it replaces join the alternatives, which are left untidy.
void complete_by_links(const Task& task, MatchResult& result);

}  // namespace fovea::matching::fitted
