// The paper's plain descent, and Adam.

#include <algorithm>
#include <cmath>

#include <array>
#include "fovea/core/comm.hpp"
#include "learning/training/optimizers.hpp"

namespace fovea::learning {
namespace {

constexpr double back_off = 0.25;
constexpr double least_rate = 1e-14;
constexpr double adam_allowed_rise = 2;  // Adam's loss goes up and down in the best of runs.
constexpr double momentum_decay = 0.9;
constexpr double scale_memory = 0.999;
constexpr double least_scale = 1e-10;

/// Steps along `direction(gradient)`, which may overwrite its argument. A step that multiplies the
/// objective by more than `allowed_rise` is taken back and tried again at a lower rate.
template <class Direction>
bool follow(Objective& objective, Network& network, double& rate, const Observer& observe,
            double allowed_rise, Direction direction) {
  std::vector<double> heading(network.parameters.size());
  std::vector<double> next_gradient(heading.size());
  Assessment here = objective.gradient(network, heading);
  Network trial;
  do {
    direction(heading);
    while (true) {
      trial = objective.moved(network, heading, -rate);
      const Assessment there = objective.gradient(trial, next_gradient);
      if (there.value < allowed_rise * here.value && all_finite(next_gradient)) {
        here = there;
        break;
      }
      rate *= back_off;
      if (rate < least_rate) return false;
    }
    std::swap(network.parameters, trial.parameters);
    std::swap(heading, next_gradient);
  } while (observe(network, here));
  return true;
}

}  // namespace

bool descend(Objective& objective, Network& network, OptimizerState& state,
             const Observer& observe) {
  return follow(objective, network, state.rate_or_damping, observe, 1,
                [](std::vector<double>& /*same*/) {});
}

bool adam(Objective& objective, Network& network, OptimizerState& state, const Observer& observe) {
  // The memory holds the gradient's running mean, its running square, and the count of steps.
  const std::size_t size = network.parameters.size();
  state.memory.resize(2 * size + 1, 0.0);
  return follow(
      objective, network, state.rate_or_damping, observe, adam_allowed_rise,
      [&](std::vector<double>& gradient) {
        const double steps = ++state.memory.back();
        std::array weights{1 - std::pow(momentum_decay, steps), 1 - std::pow(scale_memory, steps)};
        broadcast(objective.comm(), weights);  // The last digit of pow depends on the processor.
        const auto [mean_weight, square_weight] = weights;
        for (std::size_t i = 0; i < size; ++i) {
          double& mean = state.memory[i];
          double& square = state.memory[size + i];
          mean = std::lerp(gradient[i], mean, momentum_decay);
          square = std::lerp(gradient[i] * gradient[i], square, scale_memory);
          gradient[i] = mean / mean_weight / (std::sqrt(square / square_weight) + least_scale);
        }
      });
}

}  // namespace fovea::learning
