#pragma once

// Two matchings mostly differ in several places that do not affect each other. Taking the better
// one in each place gives more than either has.

#include <span>
#include <vector>

#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {

/// Groups of placements that stand or fall together, each closed by a placement of no row.
using Parts = std::vector<Placement>;

/// Takes the pairing back to its base, and returns those parts of its changes that improve it.
[[nodiscard]] Parts harvest(Pairing& pairing);

/// Applies each part that still raises the score, and leaves the base as it is.
void adopt(Pairing& pairing, std::span<const Placement> parts);

}  // namespace fovea::matching::refining
