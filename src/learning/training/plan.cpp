// How the work is spent. It is counted in steps and iterations, never by the clock, so that a run
// gives the same model on any machine and any number of ranks.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "fovea/core/error.hpp"
#include "learning/engine/rows.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {
namespace {

/// A stage for Levenberg-Marquardt on the default network at normal effort.
struct Rung {
  std::size_t steps;
  double iterations;
  double least_iterations;
  double budget;  ///< Starts times steps times iterations.
  double least_starts;
};

constexpr std::size_t all_steps = SIZE_MAX;
constexpr double normal_starts = 16;
constexpr std::array<Rung, 3> rung_table{
    {{4096, 120, 40, 2e6, 0}, {8192, 150, 100, 5e6, 4}, {all_steps, 100, 6, 5e6, 4}}};
constexpr double usual_work_per_step = 2e4;
constexpr std::size_t forced_iterations = 30;
constexpr double forcing_fade = 0.25;

double effort_factor(Effort effort) {
  if (effort == Effort::normal) return 1;
  return effort == Effort::fast ? 0.25 : 4;
}

/// An even number, which two ranks can share, unless it is 1.
std::size_t whole_starts(double starts) {
  return std::max<std::size_t>(1, static_cast<std::size_t>(starts / 2) * 2);
}

std::size_t first_starts(const TrainingSetup& setup, double means) {
  const TrainingOptions& options = setup.options;
  if (!options.start) {
    const double most = normal_starts * effort_factor(options.effort);
    return options.starts.value_or(whole_starts(std::min(most, normal_starts * means)));
  }
  const std::size_t members = options.start->members.size();
  if (options.starts.value_or(0) > members) {
    throw InputError("`starts` is more than the networks in the model that `start` names");
  }
  return options.starts.value_or(members);
}

}  // namespace

double work_per_step(const TrainingSetup& setup) {
  constexpr double fixed_overhead = 2000;
  const Layout& layout = setup.layout;
  const auto neurons = static_cast<double>(layout.neurons);
  const auto stages = static_cast<double>(setup.frame.scheme.stages());
  const double adjoint = 3 * stages * static_cast<double>(layout.synapses(layout.neurons));
  if (setup.evaluator.method == GradientMethod::adjoint) return fixed_overhead + adjoint;
  const double columns = static_cast<double>(padded(layout.neurons)) *
                         (neurons + static_cast<double>(layout.inputs) + 3);
  const double products = setup.optimizer == Optimizer::levenberg_marquardt
                              ? static_cast<double>(layout.outputs) * columns * columns / 2
                              : 0;
  return 2 * fixed_overhead + adjoint + columns * neurons * (neurons + stages) + products;
}

std::vector<Stage> plan_stages(const TrainingSetup& setup, std::size_t steps) {
  const TrainingOptions& options = setup.options;
  // First-order methods take many more iterations, each of them cheaper.
  const double slowness = setup.optimizer == Optimizer::levenberg_marquardt ? 1 : 10;
  const double means = effort_factor(options.effort) *
                       std::min(1.0, usual_work_per_step / (slowness * work_per_step(setup)));
  const double length = slowness * std::sqrt(effort_factor(options.effort));
  std::size_t starts = first_starts(setup, means);

  std::vector<Stage> stages;
  if (options.forcing > 0) {
    const std::size_t forced_steps = options.iterations ? all_steps : rung_table.front().steps;
    stages.push_back({forced_steps, starts, forced_iterations, options.forcing});
    stages.push_back({forced_steps, starts, forced_iterations, options.forcing * forcing_fade});
  }
  if (options.iterations) {
    stages.push_back({all_steps, starts, *options.iterations});
    return stages;
  }
  const double share = static_cast<double>(starts) / normal_starts;
  for (const Rung& rung : rung_table) {
    const double runs = share * rung.budget / static_cast<double>(std::min(steps, rung.steps));
    if (&rung != &rung_table.front())
      starts = std::min(
          starts, whole_starts(std::max({runs / rung.iterations, share * rung.least_starts, 2.0})));
    const double iterations =
        std::clamp(runs / static_cast<double>(starts), rung.least_iterations, rung.iterations);
    stages.push_back({rung.steps, starts, static_cast<std::size_t>(length * iterations)});
  }
  stages[stages.size() - 2].is_probe = setup.adapts_prior;
  return stages;
}

}  // namespace fovea::learning
