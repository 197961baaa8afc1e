#pragma once

#include "fovea/energy/relax.hpp"

namespace fovea::spins {

/// Whether every rank will hold a discrete problem and run replicas of its own. If not, the ranks
/// partition the spins and run one batch together.
/// @param peels Whether most variables have at most three couplings.
[[nodiscard]] bool is_replicated(double variables, double products, bool peels,
                                 const RelaxOptions& options);

/// The kind of annealing that `options` imply; automatic only if they leave it open.
[[nodiscard]] Annealing annealing_of(const RelaxOptions& options);

/// Anneals a discrete problem. Collective.
[[nodiscard]] Relaxed search(const Quadratic& problem, const RelaxOptions& options, Run& run);

}  // namespace fovea::spins
