#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"

namespace fovea {

/// How much each unit (a neuron or a row of neurons) would gain from attention. A unit at rest has
/// benefit 0. Networks update what they touch, so nothing is ever rescanned.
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
    if (block_ > 1) touch(unit);
  }

  void prefetch(Node unit) const { __builtin_prefetch(&values_[unit]); }

  /// The owned units whose benefit is positive, in no particular order.
  [[nodiscard]] std::span<const Node> restless();

  /// The `priority` of each owned block of `block` units whose summed benefit is positive, in no
  /// particular order. A block goes by the global id of its first unit.
  [[nodiscard]] std::vector<std::uint64_t> priorities(Node block);

 private:
  static constexpr float unlisted = -1;  // at rest, and not in the list

  void touch(Node unit) {
    const Node block = unit / block_;
    if (stale_[block] == 0) touched_.push_back(block);
    stale_[block] = 1;
  }
  void group(Node block);
  void sum_touched_blocks();

  Partition units_;
  LargeVector<float> values_;
  std::vector<Node> restless_;

  Node block_ = 1;
  std::vector<float> sums_;
  std::vector<std::uint8_t> stale_;
  std::vector<Node> touched_;
  std::vector<Node> restless_blocks_;
};

}  // namespace fovea
