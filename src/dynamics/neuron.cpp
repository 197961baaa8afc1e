#include "fovea/dynamics/neuron.hpp"

#include <cmath>
#include <numbers>

namespace fovea {
namespace {

constexpr double saturation = 12;  // in widths

}  // namespace

Neuron::Neuron(NeuronKind kind, double temperature)
    : kind_(kind),
      temperature_(temperature),
      lowest_(kind == NeuronKind::logistic ? 0 : -1),
      width_(temperature / half_range()) {
  if (kind != NeuronKind::linear) limit_ = saturation * width_;
}

double Neuron::output(double input) const {
  if (kind_ == NeuronKind::linear) return input / width_;
  return 1 - half_range() + half_range() * std::tanh(input / width_);
}

double Neuron::coordinate(Coordinate which, double input) const {
  if (which == Coordinate::input) return input;
  if (which == Coordinate::output) return output(input);
  const double x = input / width_;
  return std::sqrt(temperature_) * (kind_ == NeuronKind::linear ? x : std::atan(std::sinh(x)));
}

double Neuron::input_at(Coordinate which, double value) const {
  if (which == Coordinate::input) return bounded(value);
  if (which == Coordinate::output) {
    if (kind_ == NeuronKind::linear) return value * width_;
    const double centred = (value - (1 - half_range())) / half_range();
    return bounded(width_ * std::atanh(std::clamp(centred, -1.0, 1.0)));
  }
  const double angle = value / std::sqrt(temperature_);
  if (kind_ == NeuronKind::linear) return angle * width_;
  constexpr double right_angle = std::numbers::pi / 2;
  return bounded(width_ * std::asinh(std::tan(std::clamp(angle, -right_angle, right_angle))));
}

}  // namespace fovea
