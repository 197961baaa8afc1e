// The model takes the parent for a random graph, in which no two nodes are alike. Real parents are
// full of twins, such as the authors of one paper. If a twin lacks an edge in A, and either of the
// two lacks it in B, the likeliest matching lays one loss on the other, and is sure for no reason.
#pragma once

#include "fovea/matching/match.hpp"
#include "matching/refine/likelihood.hpp"

namespace fovea::matching::refining {

/// Lowers the confidence of rows that are twins but for one edge in the union of the two graphs
/// under `result`, by the chance that both graphs lost that edge. Within an octave of degree,
///
///     chance = (pairs of exact twins) (odds of a double loss) / (pairs that differ by one edge)
void doubt_near_twins(const Model& model, const Noise& noise, MatchResult& result);

}  // namespace fovea::matching::refining
