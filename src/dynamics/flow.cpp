#include "dynamics/flow.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace fovea {
namespace {

constexpr double stiffness_weight = 0.55;  // at 1/2 the stiffest mode would swing undamped
constexpr double probing_force = 1e-6;     // in temperatures
constexpr double smallest_stride = 1e-12;  // relative to the coordinate

/// `change`, kept between 0 and `most`.
double cut_off(double change, double most) {
  return std::clamp(change, std::min(0.0, most), std::max(0.0, most));
}

}  // namespace

Flow::Flow(Neuron neuron, Kinetic kinetic, double stiffness)
    : neuron_(neuron),
      kinetic_(std::move(kinetic)),
      largest_gain_(neuron.largest_gain()),
      safe_share_(safe_share(stiffness)) {
  const double force = probing_force * neuron.temperature();
  const double response = free_rate(0, force) / force;
  if (!(response > 0)) throw std::invalid_argument("a kinetic term must move with the force");
  // In another coordinate the response changes along a step, which needs room below the cut-off.
  step_ = safe_share_ / response / (kinetic_.coordinate == Coordinate::input ? 1 : 2);
}

double Flow::safe_share(double stiffness) const {
  return 1 / (1 + stiffness_weight * std::max(0.0, stiffness) * largest_gain_);
}

double Flow::mobility(double stiffness) const {
  return std::min(1.0, safe_share(stiffness) / safe_share_);
}

double Flow::velocity(double force, double gain) const {
  return kinetic_.velocity ? kinetic_.velocity(force, gain) : force;
}

double Flow::free_rate(double input, double force) const {
  const double gain = neuron_.gain(neuron_.output(neuron_.bounded(input)));
  const double speed = velocity(force, gain);
  if (kinetic_.coordinate == Coordinate::input) return speed;
  return speed / (kinetic_.coordinate == Coordinate::output ? gain : std::sqrt(gain));
}

double Flow::rate(double input, double field, double duration) const {
  const double force = field - input;
  return cut_off(free_rate(input, force), force * safe_share_ / std::min(duration, step_));
}

void Flow::move(std::span<double> inputs, std::span<const double> fields,
                std::span<const float> mobilities, double duration) const {
  const Neuron neuron = neuron_;
  if (kinetic_.coordinate == Coordinate::input && !kinetic_.velocity) {
    const double share = std::min(duration, safe_share_);
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      inputs[k] = neuron.bounded(inputs[k] + share * mobilities[k] * (fields[k] - inputs[k]));
    }
    return;
  }
  for (std::size_t k = 0; k < inputs.size(); ++k) {
    const double input = inputs[k];
    const double force = fields[k] - input;
    const double stride =
        duration * mobilities[k] * velocity(force, neuron.gain(neuron.output(input)));
    const double start = neuron.coordinate(kinetic_.coordinate, input);
    // A stride that is lost in rounding is still a motion in u, where the neuron is saturated.
    const double change = std::abs(stride) > smallest_stride * std::abs(start)
                              ? neuron.input_at(kinetic_.coordinate, start + stride) - input
                              : duration * mobilities[k] * free_rate(input, force);
    inputs[k] = neuron.bounded(input + cut_off(change, safe_share_ * mobilities[k] * force));
  }
}

}  // namespace fovea
