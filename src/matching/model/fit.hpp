#pragma once

#include <span>

#include "matching/evidence/clue.hpp"
#include "matching/stages.hpp"

namespace fovea::matching::fitted {

/// Fewer seeds than this are not worth holding out.
inline constexpr std::int64_t fewest_fitted_seeds = 12;

/// With the graphs, but without any clue. Collective.
[[nodiscard]] MemoryNeed memory_to_fit(const Graph& a, const Graph& b, Effort effort);

/// Fits the field to the pair, relaxes the network under it, and reports what was learned. It takes
/// checkpoints, which hold `grown` too, and goes on from them. Collective.
/// @param by_clues If it is not empty, its sure pairs teach the structure's weights.
/// @param is_borne_out Whether those pairs conserve many of the links between them.
/// @param grown If not null, it gives the first beliefs if neither seeds nor `by_clues` do.
[[nodiscard]] MatchResult fit_field(const Task& task, std::span<Clue* const> clues,
                                    const MatchResult& by_clues, bool is_borne_out,
                                    const Grown* grown);

}  // namespace fovea::matching::fitted
