#pragma once

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <span>
#include <vector>

#include "fovea/core/partition.hpp"

namespace fovea::matching::fitted {

struct Scored {
  Node column = no_node;
  float score = 0;
};

/// Selects the columns of highest score from a stream, in linear time.
class BestOf {
 public:
  void start(int count) {
    count_ = count;
    keys_.resize(3UL * count);
    size_ = 0;
    bar_ = -INFINITY;
  }

  void offer(Node column, float score) {
    keys_[size_] = std::uint64_t{in_order(std::bit_cast<std::uint32_t>(score)) ^ sign} << 32 |
                   ~static_cast<std::uint32_t>(column);
    size_ += score > bar_ ? 1 : 0;
    if (size_ == 3 * count_) prune();
  }

  /// In no particular order. It lasts until the next `start`.
  [[nodiscard]] std::span<Scored> finish() {
    prune();
    best_.resize(size_);
    std::transform(keys_.begin(), keys_.begin() + size_, best_.begin(), scored);
    return best_;
  }

 private:
  static constexpr std::uint32_t sign = 1U << 31;

  /// The bits of negative floats fall as they rise. It is its own inverse.
  static std::uint32_t in_order(std::uint32_t bits) { return bits < sign ? bits : bits ^ ~sign; }

  static Scored scored(std::uint64_t key) {
    return {static_cast<Node>(~key),
            std::bit_cast<float>(in_order(static_cast<std::uint32_t>(key >> 32) ^ sign))};
  }

  // Sorting whole numbers in vectors is several times as fast as a selection that branches.
  void prune() {
    static const hwy::Sorter sort;
    if (size_ <= count_) return;
    sort(keys_.data(), size_, hwy::SortDescending());
    bar_ = scored(keys_[count_]).score;
    size_ = count_;
  }

  std::vector<std::uint64_t> keys_;  ///< The score, then the column.
  std::vector<Scored> best_;
  int count_ = 0;
  int size_ = 0;
  float bar_ = 0;
};

}  // namespace fovea::matching::fitted
