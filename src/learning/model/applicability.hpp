#pragma once

// Whether a series is like those that a model was trained on.

#include <string>
#include <vector>

#include "fovea/learning/evaluator.hpp"
#include "fovea/learning/model.hpp"

namespace fovea::learning {

/// How far a run takes any neuron past its range in training, in units of that range's width.
[[nodiscard]] double state_excursion(const Member& member, const Trajectory& run);

/// Gives a forecast its warnings. @param excursions Of each member's states.
void check_ranges(const Model& model, const Series& series, std::vector<double> excursions,
                  Forecast& forecast);

}  // namespace fovea::learning
