#pragma once

// Samples tell how sure a row is if the matching as a whole is right. Whether it is, they cannot
// tell: a chance fit is as hard to leave as a true one.

#include "matching/refine/evidence.hpp"
#include "matching/symmetry/orbits.hpp"

namespace fovea::matching::refining {

/// The probability that the fit is more than the best of all matchings would reach by chance.
[[nodiscard]] float relatedness(const Pairing& pairing, const Symmetry& symmetry,
                                const Evidence& evidence);

/// The one test of relatedness.
[[nodiscard]] constexpr bool is_unrelated(double relatedness) { return relatedness <= 0.5; }

/// Whether the matching is an isomorphism, weights included, and no bonus could favour another.
[[nodiscard]] bool conserves_everything(const Pairing& pairing);

/// What stands in for sampling when there was no time for it: the share of the arcs conserved.
[[nodiscard]] float unsampled_trust(const Pairing& pairing, Node row);

}  // namespace fovea::matching::refining
