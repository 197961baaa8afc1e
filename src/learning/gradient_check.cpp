#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/random.hpp"
#include "fovea/learning/evaluator.hpp"
#include "fovea/run/run.hpp"

namespace fovea::learning {
namespace {

constexpr int directions_per_group = 2;
/// No one step suits every loss: a long one errs by curvature, a short one by rounding.
constexpr std::array difference_steps{1e-4, 1e-6, 1e-8};
constexpr double convincing_error = 1e-7;      // No further step is tried.
constexpr double least_slope_per_loss = 1e-5;  // Differences of a rounded loss resolve no less.

/// A random unit vector over some parameters.
std::vector<double> random_direction(std::size_t size, Random& random) {
  std::vector<double> direction(size, 1 / std::sqrt(static_cast<double>(size)));
  for (double& entry : direction) entry *= random.uniform() < 0.5 ? -1 : 1;
  return direction;
}

}  // namespace

double check_gradient(Evaluator& evaluator, const Network& network,
                      std::span<const Record> records) {
  std::vector<double> gradient(network.parameters.size());
  const double loss = evaluator.gradient(network, records, gradient).fit;
  const double squares =
      std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0);
  const double typical = std::sqrt(squares / static_cast<double>(gradient.size()));

  Random random(0);
  double worst = 0;
  for (const NamedGroup& group : all_groups) {
    const std::vector<std::size_t> places = network.layout.places(group.group);
    for (int trial = 0; trial < directions_per_group && !places.empty(); ++trial) {
      const std::vector<double> direction = random_direction(places.size(), random);
      double slope = 0;
      for (std::size_t i = 0; i < places.size(); ++i) slope += direction[i] * gradient[places[i]];
      const auto loss_at = [&](double distance) {
        Network moved = network;
        for (std::size_t i = 0; i < places.size(); ++i) {
          moved.parameters[places[i]] += distance * direction[i];
        }
        return evaluator.loss(moved, records).fit;
      };
      double size = std::max({typical, std::abs(slope), least_slope_per_loss * loss});
      double error = std::numeric_limits<double>::infinity();
      for (const double step : difference_steps) {
        const double ahead = loss_at(step);
        const double behind = loss_at(-step);
        // At a minimum the slope is no yardstick, but how much it changes over a step is.
        if (step == difference_steps.front())
          size = std::max(size, std::abs(ahead + behind - 2 * loss) / step);
        error = std::min(error, std::abs((ahead - behind) / (2 * step) - slope));
        if (error <= convincing_error * size) break;
      }
      if (error > 0) worst = std::max(worst, error / size);
    }
  }
  return worst;
}

void report_gradient_check(Evaluator& evaluator, const Network& network,
                           std::span<const Record> records, Run& run) {
  constexpr double suspect_error = 1e-4;
  const auto phase = run.phase("check gradient");
  const double error = check_gradient(evaluator, network, records);
  run.figure("gradient_error", error);
  const std::string line =
      fmt::format("the gradient differs from central differences by {:.1e} of its size", error);
  error < suspect_error ? run.note(line) : run.warn(line);
}

}  // namespace fovea::learning
