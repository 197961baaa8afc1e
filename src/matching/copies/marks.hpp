#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

#include "matching/copies/weight_scale.hpp"

namespace fovea::matching {

/// A link's two weights in a byte each: 0 for no arc, or `middle` + `unit` * the standard score.
struct Mark {
  static constexpr int middle = 64;
  static constexpr int unit = 16;
  std::int8_t out = middle;
  std::int8_t in = middle;
};

/// Beside the links' neighbours.
[[nodiscard]] LargeVector<Mark> marks_of(const Links& links, const WeightScale& scale);

/// `WeightOdds` as tables: how much likelier a mark of A and one of B are on corresponding links
/// than on unrelated ones.
class MarkAgreement {
 public:
  MarkAgreement() = default;
  MarkAgreement(const WeightScale& a, const WeightScale& b, bool directed);

  [[nodiscard]] float operator()(Mark x, Mark y) const {
    return directed_ ? of_arcs(x.out, y.out) * of_arcs(x.in, y.in) : of_arcs(x.out, y.out);
  }

 private:
  using Table = std::array<float, 2 * Mark::middle>;
  static constexpr float one_missing = 0.25F;
  static constexpr float outliers = 0.15F;

  [[nodiscard]] float of_arcs(int x, int y) const {
    if (x == 0 || y == 0) return x == y ? 1 : one_missing;
    return std::max(outliers, of_a_[x] * of_b_[y] * by_difference_[std::abs(x - y)]);
  }

  bool directed_ = false;
  Table of_a_{};
  Table of_b_{};
  Table by_difference_{};
};

}  // namespace fovea::matching
