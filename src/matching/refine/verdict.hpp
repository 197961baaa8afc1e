#pragma once

// What can be said of a matching as a whole.

#include "matching/refine/likelihood.hpp"
#include "matching/symmetry/orbits.hpp"

namespace fovea::matching::refining {

/// The probability that the fit is more than the best of all matchings would reach by chance.
[[nodiscard]] float relatedness(const Pairing& pairing, const Symmetry& symmetry,
                                const Likelihood& likelihood);

/// Whether the matching is an isomorphism, weights included, and no bonus could favour another.
[[nodiscard]] bool conserves_everything(const Pairing& pairing);

/// What stands in for sampling when there was no time for it: the share of the arcs conserved.
[[nodiscard]] float unsampled_trust(const Pairing& pairing, Node row);

}  // namespace fovea::matching::refining
