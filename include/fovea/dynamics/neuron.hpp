#pragma once

#include <algorithm>
#include <limits>
#include <span>

namespace fovea {

enum class NeuronKind {
  tanh,      ///< v = tanh(u / theta)
  logistic,  ///< v = 1 / (1 + exp(-u / theta))
  linear,    ///< v = u / theta
};

/// The variable in which a neuron's motion is written.
enum class Coordinate {
  input,   ///< u
  output,  ///< v = g(u)
  arc,     ///< w, the integral of sqrt(g'(u)) du
};

/// The transfer function g at a temperature theta, and the barrier phi with phi'(g(u)) = u.
class Neuron {
 public:
  explicit Neuron(NeuronKind kind = NeuronKind::tanh, double temperature = 1);

  [[nodiscard]] NeuronKind kind() const { return kind_; }
  [[nodiscard]] double temperature() const { return temperature_; }

  [[nodiscard]] double output(double input) const;
  /// The same for many inputs at once. A value does not depend on its place in the array.
  void outputs(std::span<const double> inputs, std::span<double> out) const;

  /// g'(u), from v.
  [[nodiscard]] double gain(double output) const {
    if (kind_ == NeuronKind::linear) return 1 / width_;
    return (output - lowest_) * (1 - output) / temperature_;
  }
  [[nodiscard]] double largest_gain() const { return gain(output(0)); }

  /// phi(v) for neurons whose inputs and outputs agree.
  void barriers(std::span<const double> inputs, std::span<const double> outputs,
                std::span<double> out) const;

  /// Inputs stop where the output is within 1e-10 of its bound: further out, v would no longer
  /// tell u, and a neuron would take ever longer to come back.
  [[nodiscard]] double bounded(double input) const { return std::clamp(input, -limit_, limit_); }

  [[nodiscard]] double coordinate(Coordinate which, double input) const;
  /// The inverse of `coordinate`. A value out of range gives the nearest bounded input.
  [[nodiscard]] double input_at(Coordinate which, double value) const;

 private:
  [[nodiscard]] double half_range() const { return (1 - lowest_) / 2; }

  NeuronKind kind_;
  double temperature_;
  double lowest_;  ///< Both sigmoids are tanh(u / width), stretched from here to 1.
  double width_;
  double limit_ = std::numeric_limits<double>::infinity();
};

}  // namespace fovea
