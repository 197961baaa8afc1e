#pragma once

#include "energy/spins/glass.hpp"

namespace fovea::spins {

/// Takes from `other` what is better there. The spins in which two states differ fall into
/// connected regions that do not act on each other, so each is flipped if that does not raise the
/// energy; the same is then done with the mirror image of `other`. A region that leaves its chunk
/// stays as it is. Collective.
void merge(const Glass& glass, Spins& best, const Spins& other);

}  // namespace fovea::spins
