// How the work is spent. It is counted in steps and iterations, never by the clock, so that a run
// gives the same model on any machine and any number of ranks.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/engine/rows.hpp"
#include "learning/training/damped_system.hpp"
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

constexpr std::array<Rung, 4> rung_table{{{4096, 20, 6, 4e5, 0},
                                          {8192, 30, 15, 1e6, 8},
                                          {8192, 75, 25, 2.5e6, 4},
                                          {all_steps, 40, 3, 3e6, 2}}};
constexpr std::size_t probe_rung = 1;
/// A longer series is cut in four even for the last stage: pieces step side by side, and faster.
constexpr std::size_t longest_uncut = 32768;
/// Iterations of a first-order method that are worth one of Levenberg-Marquardt.
constexpr double first_order_iterations = 25;
constexpr std::size_t refined_steps = 8192;
constexpr double refining_iterations = 10;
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

std::size_t last_stage_steps(std::size_t steps) {
  return steps > longest_uncut ? steps - 1 : all_steps;
}

std::size_t first_starts(const TrainingSetup& setup, double means) {
  const TrainingOptions& options = setup.options;
  if (!setup.start) {
    const double most = normal_starts * effort_factor(options.effort);
    return options.starts.value_or(whole_starts(std::min(most, normal_starts * means)));
  }
  const std::size_t members = setup.start->members.size();
  if (options.starts.value_or(0) > members) {
    throw InputError("`starts` is more than the networks in the model that `start` names");
  }
  return options.starts.value_or(members);
}

}  // namespace

Parallelism parallelism_of(const TrainingSetup& setup, std::size_t records, std::size_t starts,
                           MPI_Comm comm) {
  constexpr std::size_t most_synapses_held_whole = 1'000'000;
  const Layout& layout = setup.layout;
  const auto ranks = static_cast<std::size_t>(size_of(comm));
  const bool is_first_order = setup.optimizer != Optimizer::levenberg_marquardt;
  const bool is_large = is_worth_splitting(layout, setup.evaluator.method);
  // Poles, curvature and teacher forcing need the whole of T.
  if (is_large && ranks > 1 && layout.neurons > most_neurons_forward && is_first_order &&
      setup.options.forcing == 0 &&
      (std::max(records, starts) < ranks ||
       layout.synapses_before(layout.neurons) > most_synapses_held_whole)) {
    return Parallelism::parts;
  }
  // Even one refined start is dealt, so that the model stays the same on any number of ranks.
  const bool is_refined = !setup.firsts.empty() && !is_first_order;
  const bool divisible = records > 1 || is_large;
  return (starts > 1 || is_refined) && (!divisible || starts >= ranks) ? Parallelism::starts
                                                                       : Parallelism::whole;
}

double work_per_step(const TrainingSetup& setup) {
  constexpr double fixed_overhead = 2000;
  const Layout& layout = setup.layout;
  const auto neurons = static_cast<double>(layout.neurons);
  const auto stages = static_cast<double>(setup.scaling.scheme.stages());
  const double adjoint = 3 * stages * static_cast<double>(layout.synapses_before(layout.neurons));
  if (setup.evaluator.method == GradientMethod::adjoint) {
    constexpr double gradients_per_product = 1.7;
    const bool is_matrix_free = setup.optimizer == Optimizer::levenberg_marquardt;
    return (fixed_overhead + adjoint) *
           (is_matrix_free ? 2 * most_conjugate_gradients * gradients_per_product : 1);
  }
  const double columns = static_cast<double>(padded(layout.neurons)) *
                         (neurons + static_cast<double>(layout.inputs) + 3);
  const double products = setup.optimizer == Optimizer::levenberg_marquardt
                              ? static_cast<double>(layout.outputs) * columns * columns / 2
                              : 0;
  return 2 * fixed_overhead + adjoint + columns * neurons * (neurons + stages) + products;
}

std::vector<TrainingStage> plan_refinement(const TrainingSetup& setup, std::size_t steps) {
  const double effort = effort_factor(setup.options.effort);
  const std::size_t starts = setup.firsts.size();
  // A short series gets more iterations, up to as many as the probe of a narrow network.
  const double shortness =
      refined_steps / static_cast<double>(std::clamp(steps, refined_steps / 4, refined_steps));
  std::vector<TrainingStage> stages{
      {refined_steps, starts,
       static_cast<std::size_t>(refining_iterations * shortness * std::sqrt(effort))}};
  if (steps > refined_steps) {
    // Products need pieces to step side by side, and are too dear for all of a long series.
    const bool is_direct = setup.evaluator.method == GradientMethod::sensitivity;
    stages.push_back(
        {is_direct ? last_stage_steps(steps) : static_cast<std::size_t>(4 * refined_steps * effort),
         starts, 1});
  }
  return stages;
}

std::vector<TrainingStage> plan_stages(const TrainingSetup& setup, std::size_t steps) {
  const TrainingOptions& options = setup.options;
  // First-order methods take many more iterations, each of them cheaper.
  const double slowness =
      setup.optimizer == Optimizer::levenberg_marquardt ? 1 : first_order_iterations;
  const double means =
      effort_factor(options.effort) *
      std::min(1.0, usual_work_per_step / (std::min(slowness, 10.0) * work_per_step(setup)));
  const double length = slowness * std::sqrt(effort_factor(options.effort));
  std::size_t starts = first_starts(setup, means);

  std::vector<TrainingStage> stages;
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
  for (std::size_t r = 0; r < rung_table.size(); ++r) {
    const Rung& rung = rung_table.at(r);
    if (rung.steps == all_steps && steps <= stages.back().steps) break;
    const double runs = share * rung.budget / static_cast<double>(std::min(steps, rung.steps));
    const std::size_t least =
        r == 0 ? starts : std::min(starts, whole_starts(std::max(share * rung.least_starts, 2.0)));
    if (r == probe_rung)
      starts = std::min(
          starts, whole_starts(std::max({runs / rung.iterations,
                                         effort_factor(options.effort) * rung.least_starts, 2.0})));
    const double iterations =
        std::clamp(runs / static_cast<double>(least), rung.least_iterations, rung.iterations);
    stages.push_back({.steps = rung.steps == all_steps ? last_stage_steps(steps) : rung.steps,
                      .starts = starts,
                      .iterations = static_cast<std::size_t>(length * iterations),
                      .is_probe = r == probe_rung && setup.adapts_prior,
                      .least_starts = r > probe_rung ? least : starts,
                      .is_polish = rung.steps == all_steps});
  }
  return stages;
}

}  // namespace fovea::learning
