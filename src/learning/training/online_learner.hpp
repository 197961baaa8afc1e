#pragma once

#include <vector>

#include "learning/training/online.hpp"
#include "learning/training/optimizers.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {

/// Follows a stream with one network. Each stretch starts from the state that the last one left,
/// taken as given, and makes one update. Calls that compute are collective.
class OnlineLearner {
 public:
  /// The setup must outlive it.
  OnlineLearner(MPI_Comm comm, const TrainingSetup& setup, const OnlineOptions& online,
                Model model);

  /// Returns the mean square error with which the stretch was predicted, before it was learned.
  double follow(const Series& stretch, bool repeats_first_row);

  /// Its initial state is that at the start of the stream.
  [[nodiscard]] Model model() const;
  [[nodiscard]] double recent_error() const { return recent_; }
  [[nodiscard]] Cost cost() const { return evaluator_.cost(); }

  /// Saves what `model` does not hold.
  void save(CheckpointWriter& out) const;
  void restore(const CheckpointReader& saved);

 private:
  void update_recursively(Objective& objective, double targets);

  const TrainingSetup& setup_;
  double kept_;
  Model model_;
  Network network_;
  Evaluator evaluator_;
  std::vector<bool> learned_;
  OptimizerState optimizer_;
  std::vector<double> information_;
  double recent_ = 0;
};

}  // namespace fovea::learning
