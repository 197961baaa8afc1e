#pragma once

#include "energy/constraints/split_qubo.hpp"
#include "fovea/energy/relax.hpp"

namespace fovea::constraints {

/// What the penalties are, in words, and how many of them a state breaks.
[[nodiscard]] ConstraintSummary summarise(const SplitQubo& problem, const Bits& x);

}  // namespace fovea::constraints
