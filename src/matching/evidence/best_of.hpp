#pragma once

#include <algorithm>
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
  void start(std::size_t count) {
    count_ = count;
    kept_.resize(3 * count);
    size_ = 0;
    bar_ = -INFINITY;
  }

  void offer(Node column, float score) {
    kept_[size_] = {column, score};
    size_ += score > bar_ ? 1 : 0;
    if (size_ == kept_.size()) prune();
  }

  /// In no particular order. It lasts until the next `start`.
  [[nodiscard]] std::span<Scored> finish() {
    prune();
    return std::span(kept_).first(size_);
  }

 private:
  void prune() {
    if (size_ <= count_) return;
    const auto cut = kept_.begin() + static_cast<std::ptrdiff_t>(count_);
    std::ranges::nth_element(kept_.begin(), cut, kept_.begin() + static_cast<std::ptrdiff_t>(size_),
                             std::greater{}, &Scored::score);
    bar_ = cut->score;
    size_ = count_;
  }

  std::vector<Scored> kept_;
  std::size_t count_ = 0;
  std::size_t size_ = 0;
  float bar_ = 0;
};

}  // namespace fovea::matching::fitted
