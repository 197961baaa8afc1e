#pragma once

#include <array>
#include <cstdint>
#include <cstdlib>

#include "matching/graph/links.hpp"

namespace fovea::matching {

/// A link's two weights on a scale that is the same for both graphs: 0 for no arc, or else the
/// weight's sign times (`middle` + `unit` * the standard score of its logarithm).
struct Mark {
  static constexpr int middle = 64;
  static constexpr int unit = 16;
  std::int8_t out = middle;
  std::int8_t in = middle;
};

/// Beside the links' neighbours; empty if they have no weights. Collective.
[[nodiscard]] LargeVector<Mark> marks_of(const Links& links, bool ignores_weights = false);

/// How much likelier two marks are on corresponding links than on unrelated ones.
class MarkAgreement {
 public:
  explicit MarkAgreement(bool directed);

  [[nodiscard]] float operator()(Mark x, Mark y) const {
    return directed_ ? of_arcs(x.out, y.out) * of_arcs(x.in, y.in) : of_arcs(x.out, y.out);
  }

 private:
  static constexpr float one_missing = 0.25F;
  static constexpr float opposite_signs = 0.1F;

  [[nodiscard]] float of_arcs(int x, int y) const {
    if (x * y > 0) return by_difference_[std::abs(x - y)];
    if (x * y < 0) return opposite_signs;
    return x == y ? 1 : one_missing;
  }

  bool directed_;
  std::array<float, 2 * Mark::middle> by_difference_{};
};

}  // namespace fovea::matching
