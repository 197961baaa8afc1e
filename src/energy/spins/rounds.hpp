#pragma once

#include "energy/spins/glass.hpp"
#include "fovea/energy/relax.hpp"

namespace fovea::spins {

/// From a glass's energy to the user's objective.
struct Units {
  double offset = 0;
  double scale = 1;

  [[nodiscard]] double objective(double energy) const { return offset + scale * energy; }
};

/// Anneals batches of replicas and merges them all into one state. Collective on `run.comm()`.
/// @param replicated Whether each rank holds the whole glass.
[[nodiscard]] Spins anneal_in_rounds(const Glass& glass, Units units, bool replicated,
                                     const RelaxOptions& options, Run& run);

}  // namespace fovea::spins
