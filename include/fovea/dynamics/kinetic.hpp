#pragma once

#include <functional>

#include "fovea/dynamics/neuron.hpp"

namespace fovea {

/// A kinetic term K, given by the motion that its greedy variation yields: the velocity q' at which
/// dK/dq' balances the force. If K is convex and least at rest, q' has the sign of the force.
struct Kinetic {
  Coordinate coordinate = Coordinate::input;
  /// q' from the force -dE/dv and the gain g'(u). If empty, q' is the force.
  std::function<double(double force, double gain)> velocity{};
};

/// K = 1/2 g'(u) u'^2, so u' = -dE/dv.
[[nodiscard]] Kinetic hopfield_kinetic();
/// K = 1/2 w'^2, so w' = -dE/dw.
[[nodiscard]] Kinetic flat_kinetic();
/// K = 1/2 v'^2: steepest descent.
[[nodiscard]] Kinetic descent_kinetic();
/// K = psi(v' / speed) with psi' = artanh, so that |v'| stays below `speed`.
[[nodiscard]] Kinetic bounded_descent_kinetic(double speed);

}  // namespace fovea
