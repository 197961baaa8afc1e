// A component that is nearly symmetric fits its partner in several ways, whatever the other
// components do. Rivals of the whole matching cannot list all those combinations.
#pragma once

#include "matching/task.hpp"

namespace fovea::matching {

/// Refines each lesser component alone, with replicas and rivals of its own. Collective.
/// @param b The second graph, whole.
/// @param[in,out] result For the owned rows.
void refine_components(const Task& task, const Links& b, MatchResult& result);

}  // namespace fovea::matching
