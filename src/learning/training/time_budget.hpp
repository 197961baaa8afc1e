#pragma once

#include <span>

#include "learning/training/setup.hpp"

namespace fovea::learning {

/// Keeps back from a run's time limit what the next iteration and the finished model will take.
/// It does nothing without a limit.
class TimeBudget {
 public:
  explicit TimeBudget(Run& run) : run_(run) {}

  /// Times a short simulation, and from it plans for finishing up to `members` networks.
  /// Collective on the run's ranks.
  void calibrate(Evaluator& evaluator, const TrainingSetup& setup, std::span<const Record> records,
                 std::size_t members);
  /// How many of them there is time to finish.
  [[nodiscard]] std::size_t members() const { return members_; }

  void enter(const TrainingStage& stage);
  void begin_iteration();
  /// Ends an iteration and begins the next.
  void lap();

 private:
  void reserve();

  Run& run_;
  std::size_t members_ = SIZE_MAX;
  double all_steps_ = 0;
  double stage_steps_ = 0;
  double finishing_ = 0;
  double iteration_per_step_ = 0;
  double lap_start_ = 0;
};

}  // namespace fovea::learning
