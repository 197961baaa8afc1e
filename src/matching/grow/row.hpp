#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "fovea/core/partition.hpp"

namespace fovea::matching {

/// A row has a neuron for every column, and stores this many.
inline constexpr int stored_neurons = 4;
template <class T>
using PerNeuron = std::array<T, stored_neurons>;

/// Log odds that stand for impossible and for certain.
inline constexpr float impossible = -1e9F;
inline constexpr float certain = 1e7F;

/// A probability in a byte.
inline constexpr float byte_unit = 255;
[[nodiscard]] inline std::uint8_t to_byte(float probability) {
  return static_cast<std::uint8_t>(static_cast<int>(2 * probability * byte_unit + 1) / 2);
}

/// A belief of at least this chance, in a byte, counts as sure.
inline constexpr std::uint8_t sure_belief = 230;

/// e to the power `x`, without the slow path that the library takes to underflow.
[[nodiscard]] inline float odds_of(float x) { return x < -30 ? 0 : std::exp(x); }

/// log(e^x + e^y)
[[nodiscard]] inline float log_sum(float x, float y) {
  const float gap = std::abs(x - y);
  return std::max(x, y) + (gap > 16 ? 0 : std::log(1 + std::exp(-gap)));
}

/// Tells a node from its neighbour's other neighbours, nearly always.
[[nodiscard]] inline std::uint16_t tag_of(Node node) { return static_cast<std::uint16_t>(node); }

/// The stored neurons of one node of A. Empty places come last.
struct alignas(64) Row {
  PerNeuron<Node> column{no_node, no_node, no_node, no_node};
  /// Log odds against all the neurons that are not stored, before the columns' prices.
  PerNeuron<float> u{};
  /// What the column's owner was last told.
  PerNeuron<float> claim{impossible, impossible, impossible, impossible};
  /// The neighbour that the neuron owes most, and how many quarter nats.
  PerNeuron<std::uint16_t> source{};
  PerNeuron<std::uint8_t> owed{};
  std::uint8_t updates = 0;
  bool pinned = false;
  bool hinted = false;
  bool claims_due = false;
};

/// A row's output, as its neighbours see it: its likeliest column.
struct Belief {
  Node column = no_node;
  std::uint16_t source = 0;
  std::uint8_t chance = 0;
  /// What `source` reads instead, so that it does not hear its own echo.
  std::uint8_t chance_without_source = 0;

  [[nodiscard]] bool is_sure() const { return chance >= sure_belief; }
};

/// A column that a row should consider although no neighbour points to it.
struct Hint {
  Node row = no_node;  ///< Counted from this rank's first.
  Node column = no_node;
  float log_odds = impossible;  ///< The least that the pair has before its links count.
};

}  // namespace fovea::matching
