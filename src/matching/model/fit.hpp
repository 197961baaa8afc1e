#pragma once

#include "fovea/run/memory.hpp"
#include "matching/model/clue_matching.hpp"
#include "matching/stages.hpp"

namespace fovea::matching::fitted {

/// With the graphs, but without any clue. Collective.
[[nodiscard]] MemoryNeed memory_to_fit(const Graph& a, const Graph& b, Effort effort);

/// Fits the field to the pair, relaxes the network under it, and reports what was learned. It takes
/// checkpoints, which hold `grown` too, and goes on from them. Collective.
/// The answer has a few alternatives, whatever the options ask for.
/// @param clues_teach Whether what the clues say alone gives the first beliefs, and anchors.
/// @param grown Null if there was no growth.
[[nodiscard]] MatchResult fit_field(const Task& task, bool heeds_types,
                                    const ClueMatching& by_clues, bool clues_teach,
                                    const Grown* grown);

}  // namespace fovea::matching::fitted
