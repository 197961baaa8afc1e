#pragma once

#include <vector>

#include "energy/spins/schedule.hpp"

namespace fovea::spins {

/// From a model's energy to the user's objective.
struct Units {
  double offset = 0;
  double scale = 1;

  [[nodiscard]] double objective(double energy) const { return offset + scale * energy; }
  /// Whether an energy is as good as an objective, but for rounding.
  [[nodiscard]] bool reaches(double energy, double target) const {
    const double rounding = 1e-13 * (std::abs(offset / scale) + std::abs(energy));
    return energy <= (target - offset) / scale + rounding;
  }
};

/// Anneals batches of replicas and merges them all into one state. Collective on `run.comm()`.
/// @param start If the portfolio is warm.
/// @return That state, then the best ones that it met, if several solutions are wanted.
[[nodiscard]] std::vector<Spins> anneal_in_rounds(const IsingModel& model, Units units,
                                                  const Portfolio& portfolio, const Spins& start,
                                                  const RelaxOptions& options, Run& run);

/// Whether a checkpoint's spins are in the order of a peeled core.
[[nodiscard]] bool was_peeled(const CheckpointReader& saved, bool if_unsaid);

}  // namespace fovea::spins
