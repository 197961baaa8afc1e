#include "learning/training/time_budget.hpp"

#include <algorithm>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "learning/training/parameter_split.hpp"
#include "learning/training/pieces.hpp"
#include "learning/training/starts.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t steps_to_time = 256;
constexpr int timing_passes = 3;
constexpr double trusted_timing = 0.02;  // Seconds. A shorter one may be mostly set-up or noise.

/// A member is run twice over the data, for its typical states and for its error.
constexpr double simulations_per_member = 3;
constexpr double simulations_per_iteration = 8;  // Until one has been timed.
constexpr double seconds_per_written_number = 5e-7;
constexpr double seconds_to_close = 0.05;
constexpr double most_finishing_share = 0.25;

double seconds_per_step(Evaluator& evaluator, const TrainingSetup& setup,
                        std::span<const Record> records, const Run& run) {
  const Network network = cut_to(setup.layout, first_network(setup, records, 0));
  const std::vector<Record> parts = cut_pieces(records, choose_pieces(records, steps_to_time),
                                               setup.layout, setup.scaling.scheme.stages(), {});
  double fastest = HUGE_VAL;
  for (int pass = 0; pass < timing_passes; ++pass) {
    const double start = run.elapsed();
    for (Record part : parts) {
      part.initial_state = 0;
      static_cast<void>(evaluator.simulate(network, part));
    }
    fastest = std::min(fastest, all_max(run.comm(), run.elapsed() - start));
    if (fastest > trusted_timing) break;
  }
  return fastest / static_cast<double>(std::max<std::size_t>(1, total_steps(parts)));
}

}  // namespace

void TimeBudget::calibrate(Evaluator& evaluator, const TrainingSetup& setup,
                           std::span<const Record> records, std::size_t members) {
  if (!run_.has_time_limit()) return;
  const double step = seconds_per_step(evaluator, setup, records, run_);
  all_steps_ = static_cast<double>(total_steps(records));
  const double each = simulations_per_member * step * all_steps_ +
                      seconds_per_written_number * static_cast<double>(setup.layout.whole().size());
  const double affordable = most_finishing_share * all_min(run_.comm(), run_.seconds_left()) / each;
  members_ = static_cast<std::size_t>(std::clamp(affordable, 1.0, static_cast<double>(members)));
  finishing_ = seconds_to_close + static_cast<double>(members_) * each;
  iteration_per_step_ = simulations_per_iteration * step;
}

void TimeBudget::enter(const TrainingStage& stage) {
  stage_steps_ = std::clamp(static_cast<double>(stage.steps), 1.0, std::max(all_steps_, 1.0));
  reserve();
}

void TimeBudget::begin_iteration() { lap_start_ = run_.elapsed(); }

void TimeBudget::lap() {
  iteration_per_step_ = (run_.elapsed() - lap_start_) / stage_steps_;
  begin_iteration();
  reserve();
}

void TimeBudget::reserve() {
  if (run_.has_time_limit()) run_.reserve(finishing_ + iteration_per_step_ * stage_steps_);
}

}  // namespace fovea::learning
