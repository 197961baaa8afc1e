#include "energy/metropolis.hpp"

#include <algorithm>
#include <array>

#include "core/random.hpp"

namespace fovea {

Cooling cooling_between(std::vector<double> costs, double hot_count, double cold_count) {
  constexpr double narrowest = 4;
  constexpr std::size_t runs_per_doubling = 64;
  constexpr int bisections = 16;
  std::ranges::sort(costs);
  if (costs.empty() || costs.back() <= 0) return {};
  const double rounding = 1e-14 * costs.back();
  costs.erase(costs.begin(), std::ranges::upper_bound(costs, rounding));
  const auto temperature_for = [&](double count) {
    count = std::min(count, static_cast<double>(costs.size()) / 2);
    Cooling range{2 * costs.back(), costs.front() / 32};
    for (int k = 0; k < bisections; ++k) {
      const double middle = range.at(0.5);
      double accepted = 0;
      // The cheapest moves count one by one, and dearer ones in ever larger runs.
      for (std::size_t at = 0, run = 1; at < costs.size();
           at += run, run = 1 + at / runs_per_doubling) {
        accepted += static_cast<double>(run) * std::exp(-costs[at] / middle);
      }
      (accepted > count ? range.hot : range.cold) = middle;
    }
    return range.at(0.5);
  };
  const double hot = temperature_for(hot_count);
  return {hot, std::min(temperature_for(cold_count), hot / narrowest)};
}

const float* exponential_noise() {
  static const auto table = [] {
    std::array<float, (1 << noise_bits) + noise_overhang> draws{};
    for (std::size_t k = 0; k < draws.size(); ++k) {
      draws[k] = static_cast<float>(-std::log((static_cast<double>(k) + 0.5) / draws.size()));
    }
    Random(0).shuffle(draws);
    return draws;
  }();
  return table.data();
}

}  // namespace fovea
