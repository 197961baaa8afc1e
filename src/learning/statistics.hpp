#pragma once

#include <algorithm>
#include <functional>
#include <span>

namespace fovea::learning {

/// Sums over errors that follow each other in time.
struct ErrorSummary {
  double count = 0;
  double squares = 0;
  double products = 0;  ///< Of each error and the one before it.

  void add(double error, double previous) {
    ++count;
    squares += error * error;
    products += error * previous;
  }
  [[nodiscard]] double variance() const { return squares / count; }
  /// So many errors in a row tell as much as one independent error: (1 + rho) / (1 - rho).
  [[nodiscard]] double correlation() const {
    constexpr double longest = 100;
    return squares > products
               ? std::clamp((squares + products) / (squares - products), 1.0, longest)
               : 1;
  }
  /// How many independent errors they are worth.
  [[nodiscard]] double evidence() const { return count / correlation(); }
};

/// The median of `key(value)`. Reorders `values`, which must not be empty or hold NaN.
template <class Key = std::identity>
[[nodiscard]] double median(std::span<double> values, Key key = {}) {
  std::ranges::sort(values, {}, key);
  return (key(values[(values.size() - 1) / 2]) + key(values[values.size() / 2])) / 2;
}

}  // namespace fovea::learning
