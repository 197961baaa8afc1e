#pragma once

// Training options with every choice made.

#include <vector>

#include "fovea/learning/training.hpp"
#include "learning/training/stability.hpp"

namespace fovea::learning {

/// Training goes through stages, each with fewer starts and more of the data than the last.
struct TrainingStage {
  std::size_t steps;  ///< At most so many steps of the data.
  std::size_t starts;
  std::size_t iterations;
  double forcing = 0;
  bool is_probe = false;  ///< Tries a weaker prior, and goes back if that does not pay.
  /// Past so many, only starts that are good enough for a model are admitted.
  std::size_t least_starts = SIZE_MAX;
  bool is_polish = false;  ///< Only adds data to a finished fit, and so needs less patience.
};

struct TrainingSetup {
  TrainingOptions options;  ///< As given, but without the model to start from.
  std::shared_ptr<const Model> start{};
  Model scaling;  ///< Columns and timing, but no members.
  Layout layout;  ///< With an initial state for each trial, unless they share one.
  std::vector<Group> learned;
  Optimizer optimizer = Optimizer::levenberg_marquardt;
  EvaluatorOptions evaluator;
  double first_rate_or_damping = 0;
  std::size_t patience = 0;  ///< Iterations without progress that end a start's stage.
  double real_gain = 0;      ///< The share by which the error must fall to count as progress.
  double hold_out = 0;
  bool adapts_prior = false;  ///< The weight decay follows the errors.
  std::size_t members = 1;
  StableSet stable;
  bool is_periodic = false;    ///< The series repeats itself, and needs a prior of fading memory.
  bool starts_linear = false;  ///< Some starts begin as the best linear model.
  bool simplifies = false;
  /// If not 0, networks of so many neurons are trained first, and the starts are built from them.
  std::size_t narrow_neurons = 0;
  std::vector<Network> firsts;  ///< What the first starts begin with.
  double first_prior_factor = 0;
  /// The prior also holds each start to its first answer to inputs of twice the size.
  bool is_anchored = false;
};

/// Throws InputError if the options do not go together or the series cannot be learned from.
[[nodiscard]] TrainingSetup make_setup(const Series& series, TrainingOptions given);

/// The same job for networks of another size or activation, which Levenberg-Marquardt trains.
[[nodiscard]] TrainingSetup resized(TrainingSetup setup, std::size_t neurons,
                                    Activation activation);

/// The stages for starts that are good already.
[[nodiscard]] std::vector<TrainingStage> plan_refinement(const TrainingSetup& setup,
                                                         std::size_t steps);
/// @param steps Of all records.
[[nodiscard]] std::vector<TrainingStage> plan_stages(const TrainingSetup& setup, std::size_t steps);
/// Multiplications that an iteration costs for each step of the data, roughly.
[[nodiscard]] double work_per_step(const TrainingSetup& setup);

enum class Parallelism {
  starts,  ///< Each rank trains starts of its own.
  whole,   ///< All train each start together, and hold all of it.
  parts    ///< The same, but each holds only its neurons' synapses.
};
[[nodiscard]] Parallelism parallelism_of(const TrainingSetup& setup, std::size_t records,
                                         std::size_t starts, MPI_Comm comm);

/// What training so many starts will take.
[[nodiscard]] MemoryNeed memory_need(const TrainingSetup& setup, std::span<const Record> records,
                                     std::size_t starts, const Run& run);

/// Scales for the columns and for time, which make both about 1 to the network.
[[nodiscard]] Model make_scaling(const Series& series, const TrainingOptions& options);

/// Whether the first trial's inputs and outputs come again after some period.
[[nodiscard]] bool repeats_itself(const Series& series, const Model& scaling);

/// Whether the trials' first outputs differ by no more than noise would make them.
[[nodiscard]] bool trials_begin_alike(const Series& series);

/// For each parameter of `layout`, whether it is learned.
[[nodiscard]] std::vector<bool> learned_mask(const TrainingSetup& setup, const Layout& layout);

}  // namespace fovea::learning
