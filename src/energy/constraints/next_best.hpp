#pragma once

#include <vector>

#include "energy/constraints/split_qubo.hpp"

namespace fovea::constraints {

/// The `count` lowest states among `seeds` and those that a best-first search reaches from them by
/// a `PenaltyWalk`'s moves. States that differ only in their slack bits count once.
/// @param up_to_mirror So do a state and its opposite.
[[nodiscard]] std::vector<Bits> lowest_states(const SplitQubo& problem, std::vector<Bits> seeds,
                                              std::size_t count, bool up_to_mirror);

}  // namespace fovea::constraints
