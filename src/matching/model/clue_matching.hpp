#pragma once

#include <span>

#include "matching/evidence/clue.hpp"
#include "matching/task.hpp"

namespace fovea::matching::fitted {

/// The confidence from which a pair that the clues alone have chosen serves as an anchor.
inline constexpr float sure_by_clues = 0.8F;

/// What the clues alone say, each on its own scale, with a few alternatives. Collective.
[[nodiscard]] MatchResult match_by_clues(const Task& task, std::span<Clue* const> clues);

}  // namespace fovea::matching::fitted
