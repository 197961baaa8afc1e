#pragma once

#include <algorithm>
#include <span>

#include "fovea/core/partition.hpp"

namespace fovea::matching {

/// Steps by which a loop prefetches ahead, for each read that depends on another.
inline constexpr std::size_t prefetch_steps = 8;

/// The item that a loop at `place` reaches `reads` * `prefetch_steps` later, or the last.
template <class Sequence>
[[nodiscard]] const auto& upcoming(const Sequence& items, std::size_t place,
                                   std::size_t reads = 1) {
  return items[std::min(place + reads * prefetch_steps, items.size() - 1)];
}

/// The entries whose `field` equals `key`, of a sequence that is sorted by it.
template <class Sequence, class Key, class Field>
[[nodiscard]] auto entries_with(const Sequence& sorted, const Key& key, Field field) {
  const std::span all(sorted);
  return std::span(std::ranges::lower_bound(all, key, {}, field),
                   std::ranges::upper_bound(all, key, {}, field));
}

/// Where `node` is in an ascending list, or null. It has no branch for a processor to mispredict.
[[nodiscard]] inline const Node* find_sorted(std::span<const Node> sorted, Node node) {
  if (sorted.empty()) return nullptr;
  const Node* low = sorted.data();
  for (std::size_t count = sorted.size(); count > 1; count -= count / 2) {
    low += low[count / 2] <= node ? count / 2 : 0;
  }
  return *low == node ? low : nullptr;
}

}  // namespace fovea::matching
