#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <utility>

namespace fovea {

/// A bijection in which every input bit affects every output bit (SplitMix64's finaliser).
[[nodiscard]] constexpr std::uint64_t mix(std::uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9ULL;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebULL;
  return bits ^ (bits >> 31);
}

inline constexpr std::uint64_t golden_step = 0x9e3779b97f4a7c15ULL;

/// Random bits that depend only on the keys, such as (seed, neuron, step), and on their order.
template <class... Keys>
[[nodiscard]] constexpr std::uint64_t keyed_bits(Keys... keys) {
  std::uint64_t bits = 0;
  ((bits = mix(bits + golden_step + mix(static_cast<std::uint64_t>(keys)))), ...);
  return bits;
}

/// Random bits as a number strictly between 0 and 1.
[[nodiscard]] constexpr double unit_interval(std::uint64_t bits) {
  return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52;
}

/// A counter-based stream, as in `Random random(keyed_bits(seed, replica, step))`. Unlike the
/// standard distributions, it gives the same numbers with every compiler.
class Random {
 public:
  using result_type = std::uint64_t;
  explicit constexpr Random(std::uint64_t key) : counter_(mix(key)) {}
  static constexpr result_type min() { return 0; }
  static constexpr result_type max() { return std::numeric_limits<result_type>::max(); }
  constexpr result_type operator()() { return mix(counter_ += golden_step); }

  /// Strictly between 0 and 1.
  constexpr double uniform() { return unit_interval((*this)()); }
  constexpr double uniform(double low, double high) { return low + (high - low) * uniform(); }
  /// From 0 to `bound` - 1.
  template <class Integer>
  constexpr Integer below(Integer bound) {
    const auto wide = static_cast<__uint128_t>((*this)()) * static_cast<std::uint64_t>(bound);
    return static_cast<Integer>(wide >> 64);
  }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  template <class Sequence>
  void shuffle(Sequence& items) {
    for (auto k = items.size(); k > 1; --k) std::swap(items[k - 1], items[below(k)]);
  }

 private:
  std::uint64_t counter_;
};

}  // namespace fovea
