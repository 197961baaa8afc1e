#pragma once

#include "matching/task.hpp"

namespace fovea::matching {

/// Warns of seeds that conserve far fewer links than true pairs would. Collective.
/// @param is_copy Whether the graphs are noisy copies. If not, only the seeds as a whole are
/// judged, since a true pair may well share no link.
void warn_of_contradicted_seeds(const Task& task, const MatchResult& result, bool is_copy);

}  // namespace fovea::matching
