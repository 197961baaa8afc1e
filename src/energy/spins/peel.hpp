#pragma once

#include <array>
#include <span>
#include <vector>

#include "energy/spins/ising_model.hpp"

namespace fovea::spins {

inline constexpr int most_peeled_terms = 3;

/// An Ising model without the spins that can be eliminated exactly. The best a spin can do against
/// at most three terms (couplings or a field) is a constant plus couplings among their other ends.
struct Peeled {
  /// A field is a coupling to one more spin, the anchor, which is always 1.
  struct Step {
    Node spin = 0;
    std::array<Node, 3> others{};
    std::array<double, 3> weights{};
  };

  Graph core;  ///< On this rank alone, with its rows in the order of their degrees.
  LargeVector<double> fields;
  double constant = 0;        ///< What the eliminated spins add to the core's energy.
  std::vector<Node> origins;  ///< Of the core's spins.
  std::vector<Step> steps;

  /// All spins, with the eliminated ones at their best.
  [[nodiscard]] Spins expand(const Spins& core_spins) const;
  [[nodiscard]] Spins core_of(const Spins& spins) const;
};

/// @param couplings Whole on this rank, and without loops.
[[nodiscard]] Peeled peel(const Graph& couplings, std::span<const double> fields);

/// Eliminates nothing. The core stays empty, since the couplings themselves serve as one.
[[nodiscard]] Peeled unpeeled(std::span<const double> fields);

}  // namespace fovea::spins
