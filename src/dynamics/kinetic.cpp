#include "fovea/dynamics/kinetic.hpp"

#include <cmath>

namespace fovea {

Kinetic hopfield_kinetic() { return {Coordinate::input}; }

Kinetic flat_kinetic() {
  return {Coordinate::arc, [](double force, double gain) { return std::sqrt(gain) * force; }};
}

Kinetic descent_kinetic() { return {Coordinate::output}; }

Kinetic bounded_descent_kinetic(double speed) {
  return {Coordinate::output,
          [speed](double force, double /*gain*/) { return speed * std::tanh(speed * force); }};
}

}  // namespace fovea
