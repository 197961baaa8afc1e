#pragma once

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/evaluation.hpp"

namespace fovea::matching {

/// Puts a matching's scores and confidences into the run's report and summary. Collective.
void summarise(const Graph& a, const Graph& b, const MatchResult& result, Run& run);

/// Likewise for its rivals, if there are any, with the name of the deciding node. Collective.
void summarise_rivals(const NamedGraph& a, const MatchResult& result, Run& run);

/// Likewise for how it compares with the truth.
void summarise(const Evaluation& evaluation, Run& run);

}  // namespace fovea::matching
