#pragma once

#include <cstddef>
#include <vector>

namespace fovea::learning {

/// One trial on the integrator's grid: L steps between L + 1 points. Its loss is the sum over
/// points and outputs of weight (y - target)^2 / 2.
struct Record {
  std::vector<double> steps;  ///< L lengths, in model time.
  /// The inputs at every stage of every step, then at the last point: L * stages + 1 rows.
  std::vector<double> inputs;
  std::vector<double> targets;    ///< A row for each point. Finite, also where the weight is 0.
  std::vector<double> weights;    ///< Like `targets`.
  std::vector<double> held_out;   ///< Weights of a second loss that is only watched; may be empty.
  std::size_t initial_state = 0;  ///< Which of the network's.
  bool is_prior = false;          ///< Its targets are expected, not measured.
  std::vector<double> displacement{};  ///< Added to the initial state; may be empty.
};

struct Loss {
  double fit = 0;
  double held_out = 0;
  double prior = 0;  ///< The part of `fit` that comes from records of a prior.

  Loss& operator+=(const Loss& other) {
    fit += other.fit;
    held_out += other.held_out;
    prior += other.prior;
    return *this;
  }
};

}  // namespace fovea::learning
