#pragma once

// What a stage does to each neuron, for several rows (records, or adjoint directions) at once.

#include <cstddef>
#include <span>

#include "fovea/learning/network.hpp"
#include "learning/engine/rows.hpp"

namespace fovea::learning {

struct Extent {
  std::size_t rows;
  std::size_t width;  ///< A multiple of `lane_count`.
};

/// One summand of a linear combination.
struct Term {
  double factor;
  ConstRows rows;
};

/// out = sum of the terms, among which `out` itself may be.
void combine(Extent extent, std::span<const Term> terms, Rows out);

/// `count` is a multiple of `lane_count`.
[[nodiscard]] double dot(const double* a, const double* b, std::size_t count);
void add_scaled(double factor, const double* values, double* sums, std::size_t count);

struct Neurons {
  Extent extent;
  Activation activation;
  const double* decays;
  const double* steps;  ///< h for each row.
};

/// Turns `drive` into the activity g(drive), and sets increment = h (activity - kappa state).
void activate(const Neurons& neurons, ConstRows state, Rows drive, const Rows& increment);

/// The derivative of `activate` along a change of the state and the parameters.
struct Variation {
  ConstRows state;
  ConstRows activity;
  ConstRows state_change;
  ConstRows drive_by_state;    ///< A dU
  ConstRows drive_by_weights;  ///< dA U
  const double* decay_change;
};

/// increment = h (g' (A dU + dA U) - kappa dU - dkappa U).
void vary_activation(const Neurons& neurons, const Variation& variation, Rows increment);

/// The reverse of `activate`. Each output may be the same memory as an input.
struct Reversal {
  ConstRows state;
  ConstRows activity;
  ConstRows increment_adjoint;
  Rows drive_adjoint;
  Rows state_adjoint;   ///< Gets the part that comes by the decay.
  Rows decay_gradient;  ///< Added to.
};
void reverse_activation(const Neurons& neurons, const Reversal& reversal);

}  // namespace fovea::learning
