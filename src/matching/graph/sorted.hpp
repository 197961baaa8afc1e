#pragma once

#include <algorithm>
#include <span>

#include "fovea/core/partition.hpp"

namespace fovea::matching {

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
