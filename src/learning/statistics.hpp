#pragma once

#include <algorithm>
#include <functional>
#include <span>

namespace fovea::learning {

/// The median of `key(value)`. Reorders `values`, which must not be empty or hold NaN.
template <class Key = std::identity>
[[nodiscard]] double median(std::span<double> values, Key key = {}) {
  std::ranges::sort(values, {}, key);
  return (key(values[(values.size() - 1) / 2]) + key(values[values.size() / 2])) / 2;
}

}  // namespace fovea::learning
