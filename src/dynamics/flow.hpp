#pragma once

#include <span>

#include "fovea/dynamics/kinetic.hpp"
#include "fovea/dynamics/neuron.hpp"

namespace fovea {

/// First-order motion under a kinetic term, in steps that never raise the energy.
///
/// A neuron's field f is -dE/dv without the barrier's part, so the force on it is f - u. Its
/// stiffness L bounds the sum of |df/dv_j| over all j. If every u covers at most the share
/// 1 / (1 + L max(g') / 2) of its way to f, the energy falls, whichever neurons move. Steps are
/// taken in the kinetic term's own coordinate and cut off there.
class Flow {
 public:
  /// @param stiffness The largest that moves at full speed; it sets the step.
  Flow(Neuron neuron, Kinetic kinetic, double stiffness);

  [[nodiscard]] const Neuron& neuron() const { return neuron_; }
  [[nodiscard]] double step() const { return step_; }

  /// A stiffer neuron, such as a hub, is made heavier rather than shortening the step of all.
  /// This is the factor on its velocity: 0 for an infinite stiffness.
  [[nodiscard]] double mobility(double stiffness) const;

  /// One step of some neurons' inputs.
  void move(std::span<double> inputs, std::span<const double> fields,
            std::span<const float> mobilities, double duration) const;

  /// du/dt at full mobility, cut off as a step of `duration` would be.
  [[nodiscard]] double rate(double input, double field, double duration) const;

 private:
  [[nodiscard]] double safe_share(double stiffness) const;
  [[nodiscard]] double velocity(double force, double gain) const;
  [[nodiscard]] double free_rate(double input, double force) const;

  Neuron neuron_;
  Kinetic kinetic_;
  double largest_gain_;
  double safe_share_;
  double step_;
};

}  // namespace fovea
