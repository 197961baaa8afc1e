#pragma once

#include <algorithm>
#include <span>

namespace fovea::matching {

/// The entries whose `field` equals `key`, of a sequence that is sorted by it.
template <class Sequence, class Key, class Field>
[[nodiscard]] auto entries_with(const Sequence& sorted, const Key& key, Field field) {
  const std::span all(sorted);
  return std::span(std::ranges::lower_bound(all, key, {}, field),
                   std::ranges::upper_bound(all, key, {}, field));
}

}  // namespace fovea::matching
