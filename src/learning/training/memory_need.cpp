#include <algorithm>
#include <cmath>

#include "learning/engine/rows.hpp"
#include "learning/training/optimizers.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {
namespace {

constexpr double krylov_vectors = 30;
constexpr double tao_vectors = 38;  // Besides its history, as measured.

/// Vectors of the parameters' size that an optimiser keeps for a start, and needs while it works.
std::pair<double, double> optimizer_vectors(const TrainingSetup& setup) {
  const Layout& layout = setup.layout;
  const auto history = static_cast<double>(lbfgs_history(layout.size()));
  switch (setup.optimizer) {
    case Optimizer::levenberg_marquardt:
      if (setup.evaluator.method == GradientMethod::adjoint) return {0, krylov_vectors};
      return {0, 3 * static_cast<double>(layout.initial_state(0))};
    case Optimizer::lbfgs:
      return {2 * (history + 1), 3 * history + tao_vectors};
    case Optimizer::adam:
      return {2, 3};
    default:
      return {0, 3};
  }
}

}  // namespace

MemoryNeed memory_need(const TrainingSetup& setup, std::span<const Record> records,
                       std::size_t starts, const Run& run) {
  const Layout& layout = setup.layout;
  double steps = 0;
  double longest = 0;
  double data = 0;
  for (const Record& record : records) {
    steps += static_cast<double>(record.steps.size());
    longest = std::max(longest, static_cast<double>(record.steps.size()));
    data += static_cast<double>(2 * record.steps.size() + record.inputs.size() +
                                5 * record.targets.size());
  }
  const auto [kept, working] = optimizer_vectors(setup);
  const auto parameters = static_cast<double>(layout.size());
  const std::size_t copies = starts + (run.options().checkpoint.empty() ? 0 : 1);
  const double optimizer = parameters * (static_cast<double>(copies) * kept + working);
  const double all = parameters * (2 * static_cast<double>(copies) + 4) + optimizer;
  const Parallelism work = parallelism_of(setup, records.size(), starts, run.comm());
  double divided =
      work == Parallelism::whole && setup.optimizer == Optimizer::lbfgs ? optimizer : 0;
  if (work == Parallelism::parts) divided = all - 2 * parameters;  // The finished model is whole.
  const double candidates = all - divided;
  const double couplings =
      static_cast<double>(layout.synapses(layout.neurons)) * (layout.connections ? 2 : 3);

  const auto neurons = static_cast<double>(layout.neurons);
  const double step = static_cast<double>(setup.scaling.scheme.stages()) *
                      static_cast<double>(staggered(layout.neurons + layout.inputs + 1) +
                                          staggered(layout.neurons));
  double taped = layout.connections ? longest : std::min(steps, largest_batch * longest);
  if (setup.evaluator.window.enabled) taped = 0;  // It follows the activity, which is not known.
  const bool tape_fits = taped * step * sizeof(double) <= setup.evaluator.memory_budget;
  const double tape = tape_fits ? taped * step : 2 * std::sqrt(taped * step * neurons);
  const double method =
      setup.evaluator.method == GradientMethod::adjoint ? tape : 2 * neurons * neurons * neurons;
  return {.divided = (couplings + divided) * sizeof(double),
          .per_rank = (2 * data + candidates + method) * sizeof(double)};
}

}  // namespace fovea::learning
