#pragma once

// The first window: some rows against some columns, all against all, by degree, profile and bonus.
// Both functions give each chosen row's few likeliest columns, by row and then by falling odds.

#include <vector>

#include "matching/grow/pair_odds.hpp"

namespace fovea::matching {

/// Between the largest hubs of both graphs, for this rank's rows. Collective.
[[nodiscard]] std::vector<Hint> guess_hubs(const PreparedPair& pair);

/// Between the rows whose profiles are most unusual and all columns. For a lone rank.
[[nodiscard]] std::vector<Hint> guess_landmarks(const PreparedPair& pair);

/// All pairs of the nodes that lie farthest out in each graph, such as the corners of a mesh. None
/// if paths are as short as in a random graph. For a lone rank.
[[nodiscard]] std::vector<Hint> guess_extremities(const Links& a, const Links& b);

}  // namespace fovea::matching
