#pragma once

#include <vector>

#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// Puts a matching's scores and confidences into the run's report and summary. Collective.
/// @param truth The true partners of the owned rows, or null.
void summarise(const Graph& a, const Graph& b, const MatchResult& result,
               const std::vector<Node>* truth, Run& run);

}  // namespace fovea::matching
