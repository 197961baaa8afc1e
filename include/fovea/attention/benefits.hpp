#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"

namespace fovea {

/// How much each unit (a neuron, a row of neurons or a block) would gain from attention. A unit
/// at rest has benefit 0. Networks update what they touch, so nothing is ever rescanned.
class Benefits {
 public:
  explicit Benefits(Partition units)
      : units_(std::move(units)), values_(units_.owned(), unlisted) {}

  [[nodiscard]] const Partition& units() const { return units_; }

  // `unit` counts from this rank's first.
  [[nodiscard]] float operator[](Node unit) const { return values_[unit] > 0 ? values_[unit] : 0; }
  void set(Node unit, float benefit) {
    if (values_[unit] == unlisted) {
      if (!(benefit > 0)) return;
      restless_.push_back(unit);
    }
    values_[unit] = benefit > 0 ? benefit : 0;
  }

  /// The owned units whose benefit is positive, in no particular order.
  [[nodiscard]] std::span<const Node> restless();

 private:
  static constexpr float unlisted = -1;  // at rest, and not in `restless_`

  Partition units_;
  LargeVector<float> values_;
  std::vector<Node> restless_;
};

}  // namespace fovea
