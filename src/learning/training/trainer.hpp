#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "learning/model/ensemble.hpp"
#include "learning/training/candidate.hpp"
#include "learning/training/pieces.hpp"
#include "learning/training/setup.hpp"
#include "learning/training/time_budget.hpp"

namespace fovea::learning {

struct FinishedMember {
  Member member;
  HeldOutRun run{};
};

/// Takes single starts through rounds of training. Calls are collective on its communicator.
class Trainer {
 public:
  /// The setup and the records must outlive it.
  Trainer(MPI_Comm comm, const TrainingSetup& setup, std::span<const Record> records);

  /// Makes `stage` the current one.
  void enter(const TrainingStage& stage);
  /// Takes a start from the best that it has found so far into the current stage.
  void admit(Candidate& candidate);
  [[nodiscard]] bool has_pieces_of(const Candidate& candidate) const {
    return candidate.origins == origins_of(records_, pieces_);
  }
  /// A few iterations, the same number on any machine unless `must_pause` cuts them short.
  void train(Candidate& candidate, TimeBudget& budget, const std::function<bool()>& must_pause);
  /// The best network of a start, as it goes into a model.
  [[nodiscard]] FinishedMember finish(const Candidate& candidate);

  [[nodiscard]] Evaluator& evaluator() { return evaluator_; }
  [[nodiscard]] Cost cost() const;

 private:
  [[nodiscard]] HoldOut hold_out_of(const Candidate& candidate) const;
  [[nodiscard]] std::vector<Record> training_records(const Candidate& candidate) const;
  void add_anchors(const Candidate& candidate, std::vector<Record>& records);
  [[nodiscard]] bool optimize(Objective& objective, Network& network, Candidate& candidate,
                              const Observer& observe) const;
  void note_iteration(Candidate& candidate, const Network& network,
                      const Assessment& assessment) const;

  MPI_Comm comm_;
  const TrainingSetup& setup_;
  std::span<const Record> records_;
  Evaluator evaluator_;
  std::optional<Evaluator> forced_evaluator_;
  TrainingStage stage_{};
  std::vector<Piece> pieces_;
  std::size_t stride_ = 1;  ///< So many steps of the pieces are taken as one.
  std::int64_t round_length_ = 1;
};

}  // namespace fovea::learning
