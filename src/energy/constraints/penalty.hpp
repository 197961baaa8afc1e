#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "fovea/core/graph.hpp"

namespace fovea::constraints {

/// 0 or 1 for each variable.
using Bits = std::vector<std::uint8_t>;

/// The sum over edges of Q x x, plus a'x, for x in {0, 1}. One rank holds all of it.
struct Qubo {
  const Graph& couplings;
  std::vector<double> linear;
  bool is_symmetric = false;  ///< Turning every variable over keeps the energy, as in a cut.
};

struct WeightedVariable {
  Node variable = 0;
  double weight = 1;
};

/// The term strength * (w'x + w_slack's - target)^2 of a QUBO. The load is w'x.
struct Penalty {
  std::vector<WeightedVariable> members;
  double strength = 0;
  double target = 1;
  bool counts = false;    ///< All weights are 1.
  bool at_most = false;   ///< The target is 1, but the linear terms do not ask for it.
  bool whole = false;     ///< All weights are whole numbers.
  bool overlaps = false;  ///< One of a set partitioning or packing, which no exchange keeps.
  /// The objective itself may have this form, so it counts as a constraint only where it is met.
  bool doubtful = false;

  /// Variables that occur nowhere else, heaviest first. With them, the loads that meet the target
  /// are those from `low` to `high`, `step` apart.
  std::vector<WeightedVariable> slack{};
  double low = 1;
  double high = 1;
  double step = 1;

  [[nodiscard]] bool picks_one() const { return counts && target == 1; }
  /// Whether an augmented Lagrangian may take its place.
  [[nodiscard]] bool is_relaxable() const { return overlaps || !picks_one(); }
  /// The part of `cost` that only balances the objective: P (n - 1)^2 = P n (n - 1) + P (1 - n).
  [[nodiscard]] double linear_cost(double load) const {
    return at_most ? strength * (1 - load) : 0;
  }

  /// What is left inside the square with the best slack.
  [[nodiscard]] double miss(double load) const {
    const double outside = load - std::clamp(load, low, high);
    return outside != 0 || (whole && step == 1) ? outside : std::remainder(load - low, step);
  }
  [[nodiscard]] double cost(double load) const { return strength * miss(load) * miss(load); }
};

[[nodiscard]] inline double weighted_sum(std::span<const WeightedVariable> terms, const Bits& x) {
  double sum = 0;
  for (const auto& [variable, weight] : terms) sum += weight * x[variable];
  return sum;
}

/// The penalties that a QUBO's coefficients show, whatever their scale and the variables' order.
/// The search is bounded, so that a QUBO without any costs little more than a pass over its terms.
[[nodiscard]] std::vector<Penalty> find_penalties(const Qubo& qubo);

}  // namespace fovea::constraints
