#pragma once

#include <array>

#include "matching/graph/links.hpp"

namespace fovea::matching {

inline constexpr int weight_classes = 12;

/// Enough arcs for every estimate; larger graphs are sampled.
inline constexpr std::int64_t arcs_to_fit = 100'000;

/// asinh(weight / unit): a log weight that keeps the sign and stays finite near 0.
[[nodiscard]] float compress_weight(float weight, double unit);

/// How a graph's weights are distributed, whatever it is matched with.
struct WeightScale {
  /// For weights that say nothing.
  WeightScale() = default;
  /// Collective.
  explicit WeightScale(const Links& links);

  /// In standard deviations from the centre; 0 if all weights are alike.
  [[nodiscard]] double standard_score(float weight) const {
    return spread == 0 ? 0 : (compress_weight(weight, unit) - centre) / spread;
  }
  [[nodiscard]] static int class_of(double standard_score);

  double unit = 1;    ///< The geometric mean of the weights' sizes.
  double centre = 0;  ///< Of the compressed weights, as are `spread` and `density`.
  double spread = 0;
  std::array<double, weight_classes> density{};
  std::array<float, 128> examples{};  ///< Of the weights themselves.
};

}  // namespace fovea::matching
