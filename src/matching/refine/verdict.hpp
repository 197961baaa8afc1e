#pragma once

// Samples tell how sure a row is if the matching as a whole is right. Whether it is, they cannot
// tell: a chance fit is as hard to leave as a true one.

#include "matching/refine/evidence.hpp"
#include "matching/symmetry/orbits.hpp"

namespace fovea::matching::refining {

struct Verdict {
  bool unrelated = false;
  float trust = 1;  ///< The probability that the fit is more than chance.
};

/// Compares the conserved arcs with the most that the best of all matchings would conserve by
/// chance.
[[nodiscard]] Verdict judge(const Pairing& pairing, const Symmetry& symmetry,
                            const Evidence& evidence);

/// Whether the matching is an isomorphism, weights included, and no bonus could favour another.
[[nodiscard]] bool conserves_everything(const Pairing& pairing);

/// What stands in for sampling when there was no time for it: the share of the arcs conserved.
[[nodiscard]] float unsampled_trust(const Pairing& pairing, Node row);

}  // namespace fovea::matching::refining
