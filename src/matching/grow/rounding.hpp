#pragma once

#include <functional>

#include "fovea/matching/match.hpp"
#include "matching/grow/network.hpp"

namespace fovea::matching {

/// Gives a column to every row that can have one, and up to `top` - 1 alternatives. Rows bid for
/// their likeliest columns, and the losers are woken to look again while `relax` brings the network
/// to rest. Collective.
[[nodiscard]] MatchResult round_off(GrowthNetwork& network, int top,
                                    const std::function<void()>& relax);

}  // namespace fovea::matching
