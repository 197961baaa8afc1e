#pragma once

#include <algorithm>

namespace fovea::matching {

class GrowthNetwork;

/// How far a matching has grown and how well a fixed sample of its rows fits.
struct Census {
  float sure_in_a = 0;  ///< The share of A's link ends that lie at sure rows.
  float sure_in_b = 0;
  float kept_in_b = 0;  ///< The share of A's links between sure rows that are conserved.
  float kept_in_a = 0;
  /// The surprise of a sure row's conserved links, over the cost of choosing its column. Between
  /// unrelated graphs a search gets up to about 1.
  float evidence = 0;

  /// How much of the smaller graph is matched.
  [[nodiscard]] float reach() const { return std::max(sure_in_a, sure_in_b); }
  /// Whether that is more than a chance fit around the start covers.
  [[nodiscard]] bool has_spread() const { return reach() >= 0.15F; }
  [[nodiscard]] bool spans() const { return reach() >= 0.92F; }
  [[nodiscard]] bool beats_chance() const { return evidence >= 1.2F; }
  [[nodiscard]] bool fits_closely() const { return std::max(kept_in_a, kept_in_b) >= 0.93F; }
  [[nodiscard]] bool fits_loosely() const { return std::max(kept_in_a, kept_in_b) < 0.8F; }
};

/// Collective.
[[nodiscard]] Census take_census(const GrowthNetwork& network);

/// Whether a sample of the conserved links has weights that are alike in both graphs. Collective.
[[nodiscard]] bool weights_agree(const GrowthNetwork& network);

}  // namespace fovea::matching
