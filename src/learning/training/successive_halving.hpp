#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "learning/training/time_budget.hpp"
#include "learning/training/trainer.hpp"

namespace fovea::learning {

/// A model, and the starts that it came from, the best first.
struct Ensemble {
  Model model;
  std::vector<Candidate::Progress> finalists{};
  std::vector<Candidate::Progress> chosen{};
};

/// Successive halving over the starts of one kind of network. Every rank knows every start between
/// rounds; during one, the ranks either deal the starts out or work on each together. All
/// is collective.
class SuccessiveHalving {
 public:
  /// @param name Of its entries in a checkpoint.
  SuccessiveHalving(std::string name, TrainingSetup setup, std::span<const Record> records,
                    std::vector<TrainingStage> stages, Run& run);

  /// Returns false if the time ran out. @param save_all Must call `save`.
  bool run(const Run::Save& save_all);
  void save(CheckpointWriter& out) const;
  /// The starts that are good enough for a model, the best first.
  [[nodiscard]] std::span<const Candidate> leaders() const;
  /// It has no members if they all overflow.
  [[nodiscard]] Ensemble make_ensemble();
  [[nodiscard]] const TrainingSetup& setup() const { return setup_; }

 private:
  [[nodiscard]] bool saves() const { return !run_.options().checkpoint.empty(); }
  [[nodiscard]] bool is_stopping() const;
  [[nodiscard]] bool is_out_of_time() const;
  void take_turn(Candidate& candidate);
  void take_turns();
  void begin();
  void enter_stage();
  void rank_candidates();
  void next_stage();
  void report_round();
  [[nodiscard]] std::unique_ptr<ParameterSplit> split_of(const Candidate& candidate) const;
  void load(const CheckpointReader& in);

  std::string name_;
  TrainingSetup setup_;
  std::span<const Record> records_;
  std::vector<TrainingStage> stages_;
  Run& run_;
  bool shares_starts_;
  MPI_Comm team_;  ///< The ranks that work on a start together.
  Trainer trainer_;
  TimeBudget budget_;
  std::size_t stage_ = 0;
  std::vector<Candidate> candidates_;
};

}  // namespace fovea::learning
