#pragma once

// What all anneals by Metropolis's rule share. It accepts a move that costs less than the
// temperature times an exponential variate.

#include <cmath>
#include <vector>

namespace fovea {

struct Cooling {
  double hot = 1;
  double cold = 1;

  [[nodiscard]] double at(double progress) const { return hot * std::pow(cold / hot, progress); }
  /// What is left of it after a share `depth`.
  [[nodiscard]] Cooling from(double depth) const { return {at(depth), cold}; }
};

/// The temperatures at which `hot_count` and `cold_count` of the uphill moves with these costs
/// would be accepted.
[[nodiscard]] Cooling cooling_between(std::vector<double> costs, double hot_count,
                                      double cold_count);

inline constexpr int noise_bits = 12;
inline constexpr int noise_overhang = 16;

/// 2^noise_bits + noise_overhang exponential variates in a fixed random order. Reading them from a
/// keyed place is far cheaper than drawing them.
[[nodiscard]] const float* exponential_noise();

}  // namespace fovea
