#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "fovea/core/partition.hpp"

namespace fovea::matching {

/// Numbers a few columns in the order that they are met. It is emptied millions of times, which a
/// stamp does at no cost, and it uses no more of the cache than the row in hand needs.
class ColumnTable {
 public:
  static constexpr int absent = -1;

  void start(std::size_t most_columns) {
    const int bits = std::max<int>(6, std::bit_width(4 * most_columns));
    shift_ = 32 - bits;
    mask_ = (std::uint32_t{1} << bits) - 1;
    if (slots_.size() <= mask_) slots_.resize(std::size_t{mask_} + 1);
    if (++stamp_ == 0) {
      slots_.assign(slots_.size(), {});
      stamp_ = 1;
    }
  }

  /// The column's number, which is `next` if it is new.
  int insert(Node column, int next) {
    Slot& slot = slots_[place_of(column)];
    if (slot.stamp != stamp_) slot = {stamp_, column, next};
    return slot.number;
  }

  [[nodiscard]] int find(Node column) const {
    const Slot& slot = slots_[place_of(column)];
    return slot.stamp == stamp_ ? slot.number : absent;
  }

 private:
  struct Slot {
    std::uint32_t stamp = 0;
    Node column = no_node;
    int number = 0;
  };

  [[nodiscard]] std::uint32_t place_of(Node column) const {
    std::uint32_t place = static_cast<std::uint32_t>(column) * 0x9e3779b1U >> shift_;
    while (slots_[place].stamp == stamp_ && slots_[place].column != column) {
      place = (place + 1) & mask_;
    }
    return place;
  }

  std::vector<Slot> slots_;
  std::uint32_t stamp_ = 0;
  std::uint32_t mask_ = 0;
  int shift_ = 0;
};

}  // namespace fovea::matching
