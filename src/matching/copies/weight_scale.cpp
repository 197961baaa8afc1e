#include "matching/copies/weight_scale.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/comm.hpp"

namespace fovea::matching {
namespace {

constexpr double classes_per_spread = 2;

/// Of all ranks' arcs, at even steps.
std::vector<float> sample_weights(const Links& links) {
  const auto count = std::ssize(links.weights);
  const std::int64_t stride = 1 + all_sum<std::int64_t>(links.comm, count) / arcs_to_fit;
  std::vector<float> mine;
  for (auto link = (stride - sum_before(links.comm, count) % stride) % stride; link < count;
       link += stride) {
    if (links.weights[link].out != 0) mine.push_back(links.weights[link].out);
  }
  return all_gather(links.comm, mine);
}

}  // namespace

float compress_weight(float weight, double unit) {
  const auto size = static_cast<float>(std::min(std::abs(weight) / unit, 1e18));
  return std::copysign(std::log(size + std::sqrt(1 + size * size)), weight);
}

WeightScale::WeightScale(const Links& links) {
  constexpr double least_class_share = 0.02;
  const std::vector<float> sample = sample_weights(links);
  if (sample.empty()) return;
  const auto count = static_cast<double>(sample.size());
  const auto mean = [&](auto function) {
    return std::transform_reduce(sample.begin(), sample.end(), 0.0, std::plus{}, function) / count;
  };
  unit = std::exp(mean([](float weight) { return std::log(std::abs(weight)); }));
  const auto compressed = [&](float weight) { return double{compress_weight(weight, unit)}; };
  if (compressed(std::ranges::min(sample)) == compressed(std::ranges::max(sample))) return;
  for (std::size_t k = 0; k < examples.size(); ++k)
    examples[k] = sample[k * sample.size() / examples.size()];
  centre = mean(compressed);
  spread = std::sqrt(mean([&](float weight) { return std::pow(compressed(weight) - centre, 2); }));
  for (const float weight : sample) density[class_of(standard_score(weight))] += 1 / count;
  for (double& share : density)
    share = std::max(share, least_class_share) * classes_per_spread / spread;
}

int WeightScale::class_of(double standard_score) {
  const double place = standard_score * classes_per_spread + weight_classes / 2.0;
  return static_cast<int>(std::clamp(place, 0.0, weight_classes - 1.0));
}

}  // namespace fovea::matching
