#pragma once

// Optimisers work in short rounds. All that they carry from one round to the next is in
// `OptimizerState`, so a run that is saved and resumed between rounds goes on bit for bit.

#include <functional>
#include <vector>

#include "fovea/learning/training.hpp"
#include "learning/training/objective.hpp"

namespace fovea::learning {

struct OptimizerState {
  double rate_or_damping = 0;    ///< The learning rate, or Levenberg-Marquardt's damping.
  std::vector<double> memory{};  ///< For L-BFGS, this rank's parts of its vectors.
};

/// Called after each iteration with where it has led; returns whether to go on.
using Observer = std::function<bool(const Network&, const Assessment&)>;

/// Each iterates until `observe` says no, and returns false if it gets stuck before that.
/// They are collective, and never leave `network` at a place where the loss overflows.
bool levenberg_marquardt(Objective& objective, Network& network, OptimizerState& state,
                         const Observer& observe);
bool lbfgs(Objective& objective, Network& network, OptimizerState& state, const Observer& observe);
/// These two lower their rate, and step back, when the loss jumps.
bool adam(Objective& objective, Network& network, OptimizerState& state, const Observer& observe);
bool descend(Objective& objective, Network& network, OptimizerState& state,
             const Observer& observe);

/// How many steps L-BFGS remembers: many, where that is cheap.
[[nodiscard]] std::size_t lbfgs_history(std::size_t parameters);

}  // namespace fovea::learning
