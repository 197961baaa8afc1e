// Random orders that need no table, so that any rank can evaluate any part of them.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/random.hpp"
#include "fovea/core/graph_assembly.hpp"

namespace fovea::matching {

/// A permutation of 0..count-1: a Feistel network, applied until it lands in that range.
class NodeShuffle {
 public:
  NodeShuffle(Node count, std::uint64_t key)
      : count_(count),
        low_bits_(static_cast<int>(std::bit_width(count_) + 1) / 2),
        high_bits_(static_cast<int>(std::bit_width(count_)) / 2),
        key_(mix(key)) {}

  [[nodiscard]] Node operator()(Node node) const {
    auto value = static_cast<std::uint32_t>(node);
    do {
      std::uint32_t low = value & low_mask();
      std::uint32_t high = value >> low_bits_;
      for (std::uint64_t round = 0; round < 4; round += 2) {
        high = (high + mix(key_ + (round << 32) + low)) & high_mask();
        low = (low + mix(key_ + ((round + 1) << 32) + high)) & low_mask();
      }
      value = high << low_bits_ | low;
    } while (value >= count_);
    return static_cast<Node>(value);
  }

  [[nodiscard]] Node inverse(Node node) const {
    auto value = static_cast<std::uint32_t>(node);
    do {
      std::uint32_t low = value & low_mask();
      std::uint32_t high = value >> low_bits_;
      for (std::uint64_t round = 4; round > 0; round -= 2) {
        low = (low - mix(key_ + ((round - 1) << 32) + high)) & low_mask();
        high = (high - mix(key_ + ((round - 2) << 32) + low)) & high_mask();
      }
      value = high << low_bits_ | low;
    } while (value >= count_);
    return static_cast<Node>(value);
  }

 private:
  [[nodiscard]] std::uint32_t low_mask() const { return (1U << low_bits_) - 1; }
  [[nodiscard]] std::uint32_t high_mask() const { return (1U << high_bits_) - 1; }

  std::uint32_t count_;
  int low_bits_;
  int high_bits_;
  std::uint64_t key_;
};

/// Turns edges into evenly spread codes and back. Sorting the codes shuffles the edges and brings
/// repeated ones together.
class EdgeCipher {
 public:
  explicit EdgeCipher(std::uint64_t key) : key_(mix(key)) {}

  [[nodiscard]] std::uint64_t encode(Edge edge) const {
    return rounds(static_cast<std::uint32_t>(edge.from), static_cast<std::uint32_t>(edge.to),
                  {0, 1, 2});
  }

  [[nodiscard]] Edge decode(std::uint64_t code) const {
    const std::uint64_t ends = rounds(code >> 32, static_cast<std::uint32_t>(code), {2, 1, 0});
    return {static_cast<Node>(ends >> 32), static_cast<Node>(ends)};
  }

 private:
  [[nodiscard]] std::uint64_t rounds(std::uint32_t high, std::uint32_t low,
                                     std::array<std::uint64_t, 3> order) const {
    high ^= mix(key_ + (order[0] << 32) + low);
    low ^= mix(key_ + (order[1] << 32) + high);
    high ^= mix(key_ + (order[2] << 32) + low);
    return std::uint64_t{high} << 32 | low;
  }

  std::uint64_t key_;
};

}  // namespace fovea::matching
