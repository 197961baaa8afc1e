#include "matching/graph/marks.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "fovea/core/comm.hpp"

namespace fovea::matching {

LargeVector<Mark> marks_of(const Links& links, bool ignores_weights) {
  if (!links.has_weights) return {};
  // In fixed point, so that the sums do not depend on the rank count.
  constexpr float per_nat = 64;
  const auto level = [](float weight) { return std::lround(per_nat * std::log(std::abs(weight))); };
  std::array<std::int64_t, 3> moments{};
  for (const LinkWeights& weights : links.weights) {
    if (weights.out == 0) continue;
    const std::int64_t value = level(weights.out);
    moments = {moments[0] + 1, moments[1] + value, moments[2] + value * value};
  }
  all_reduce(links.comm, std::span(moments), MPI_SUM);
  const double count = std::max<double>(1, moments[0]);
  const double mean = static_cast<double>(moments[1]) / count;
  const double spread =
      std::sqrt(std::max(1.0, static_cast<double>(moments[2]) / count - mean * mean));

  const auto mark = [&](float weight) -> std::int8_t {
    if (weight == 0) return 0;
    if (ignores_weights) return Mark::middle;
    const double score = (static_cast<double>(level(weight)) - mean) / spread;
    const double size = std::clamp(Mark::middle + Mark::unit * score, 1.0, 2.0 * Mark::middle - 1);
    return static_cast<std::int8_t>(std::lround(std::copysign(size, weight)));
  };
  LargeVector<Mark> marks(links.weights.size());
  std::ranges::transform(links.weights, marks.begin(), [&](LinkWeights weights) {
    return Mark{mark(weights.out), mark(weights.in)};
  });
  return marks;
}

MarkAgreement::MarkAgreement(bool directed) : directed_(directed) {
  // Standard scores differ by `noise` on corresponding links, unless one is an outlier, and by
  // the root of 2 on unrelated ones.
  constexpr double noise = 0.6;
  constexpr double outliers = 0.15;
  for (std::size_t step = 0; step < by_difference_.size(); ++step) {
    const double difference = static_cast<double>(step) / Mark::unit;
    const double exponent = difference * difference * (0.25 - 0.5 / (noise * noise));
    const double ratio = std::numbers::sqrt2 / noise * std::exp(exponent);
    by_difference_[step] = static_cast<float>(outliers + (1 - outliers) * ratio);
  }
}

}  // namespace fovea::matching
