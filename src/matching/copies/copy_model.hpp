// The likelihood of a matching if both graphs are noisy copies of one parent. Growth takes its mean
// over the neighbours' beliefs; repair and sampling take it at one matching, where beliefs are 1.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "matching/copies/weight_scale.hpp"

namespace fovea::matching {

/// The root of a degree, whose variance under losses is the same at any degree (Anscombe, 1948).
[[nodiscard]] inline float degree_root(float links) { return std::sqrt(links + 0.375F); }

/// The model's parameters: how the two graphs differ. Checkpoints hold it.
struct Noise {
  struct Loss {
    double rate = 0.2;  ///< The share of arcs that the other graph lacks.
    /// What each class of weights adds to the log odds of being conserved.
    std::array<double, weight_classes> by_weight{};
    double weight_unit = 1;
  };
  Loss a;
  Loss b;
  double weight_gap = 1;    ///< The mean distance between conserved arcs' compressed weights.
  double degree_ratio = 1;  ///< Between the roots of partners' degrees, A's over B's.
  double degree_gap = 0;    ///< How far they typically differ then; 0 if unknown.
  /// The variance of the nodes' losses, over what independent losses would give. Above 1, some
  /// nodes have changed more than others, and each lost arc says less.
  double dispersion = 1;
  double strays = 0;  ///< Nodes of the smaller graph that conserve nothing.

  /// Each link is lost by itself, and the degrees differ by no more than that.
  [[nodiscard]] static Noise independent(double kept_in_b, double kept_in_a) {
    constexpr double least_variance = 0.005;
    const double density = kept_in_a / kept_in_b;
    const double variance = (2 - kept_in_a - kept_in_b) / 4 * std::max(1.0, density);
    return {.a = {1 - kept_in_b},
            .b = {1 - kept_in_a},
            .degree_ratio = std::sqrt(density),
            .degree_gap = std::sqrt(variance + least_variance)};
  }

  /// The `degree_root` that a node of A should have if its partner has so many links.
  [[nodiscard]] float root_in_a(float links) const {
    return degree_root(links * static_cast<float>(degree_ratio * degree_ratio));
  }

  /// 0 if one graph lies within the other, where counting arcs is exact; 1 if both clearly lose.
  [[nodiscard]] double two_sidedness() const {
    constexpr double slight = 0.02;
    constexpr double clear = 0.08;
    return std::clamp((std::min(a.rate, b.rate) - slight) / (clear - slight), 0.0, 1.0);
  }
};

/// The chance that a link is there under a wrong matching.
/// @param by_degrees The product of its ends' degrees, over the sum of all degrees.
/// @param closure What shared neighbours add.
[[nodiscard]] inline float chance_of_link(float by_degrees, float closure = 0) {
  return std::min(0.9F, by_degrees + closure);
}

/// What a link of one graph says of a pair, as factors of its odds. The neighbour at its far end
/// has the belief v in some node of the other graph, which keeps the share s of the links.
class LinkOdds {
 public:
  explicit LinkOdds(const Noise::Loss& loss)
      : kept_(static_cast<float>(1 - std::max(least_loss, loss.rate))) {}

  /// 1 - s v, if that node is not linked to the partner.
  [[nodiscard]] float lost(float belief) const { return 1 - kept_ * belief; }
  /// s v / (1 - s v)
  [[nodiscard]] float keeping(float belief) const { return 1 / lost(belief) - 1; }
  /// The further factor if it is linked, as a wrong node is with the chance q: 1 + g keeping / q.
  /// @param keeping Times g, the agreement of the two links' weights.
  [[nodiscard]] static float conserved(float keeping, float chance) { return 1 + keeping / chance; }

 private:
  static constexpr double least_loss = 0.003;  // keeps every matching within reach
  float kept_;
};

/// In nats, for roots that differ by `gap` standard deviations: Student's t with six degrees.
[[nodiscard]] inline float degree_misfit(float gap) {
  constexpr float freedom = 6;
  return (freedom + 1) / 2 * std::log(1 + gap * gap / freedom);
}

/// The weights of corresponding links differ by Laplace's law, and those of others are independent:
///
///     log g = rarity(x) + rarity(y) - |x - y| / gap
class WeightOdds {
 public:
  /// The gap before any is measured, in standard deviations of the compressed weights.
  static constexpr double usual_gap = 0.7;

  explicit WeightOdds(double gap) : gap_(gap) {}

  /// Equal weights say more where such weights are rare, and where the copies agree closely.
  [[nodiscard]] double rarity(double density) const { return -std::log(2 * gap_ * density) / 2; }
  [[nodiscard]] double in_nats(double difference) const { return difference / gap_; }

 private:
  double gap_;
};

}  // namespace fovea::matching
