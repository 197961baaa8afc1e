#pragma once

#include "matching/task.hpp"

namespace fovea::matching {

/// The likeliest matching. A first growth shows whether the graphs are noisy copies of one parent,
/// which `refine` supposes; if they are not, the field is fitted to them. Collective.
[[nodiscard]] MatchResult match_by_likelihood(const Task& task);

}  // namespace fovea::matching
