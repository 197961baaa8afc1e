#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "learning/training/pieces.hpp"
#include "learning/training/recipe.hpp"
#include "learning/training/search.hpp"
#include "learning/training/timekeeper.hpp"

namespace fovea::learning {

/// Takes single starts through rounds of training. Calls are collective on its communicator.
class Coach {
 public:
  /// The recipe and the records must outlive it.
  Coach(MPI_Comm comm, const Recipe& recipe, std::span<const Record> records);

  /// Makes `stage` the current one.
  void enter(const Stage& stage);
  /// Takes a start from the best that it has found so far into the current stage.
  void admit(Search& search);
  /// A few iterations, the same number on any machine unless `must_pause` cuts them short.
  void train(Search& search, Timekeeper& timekeeper, const std::function<bool()>& must_pause);
  /// The best network of a start, as it goes into a model.
  [[nodiscard]] Member graduate(const Search& search);

  [[nodiscard]] Evaluator& evaluator() { return evaluator_; }
  [[nodiscard]] Cost cost() const;

 private:
  [[nodiscard]] std::vector<Record> lesson(const Search& search) const;
  [[nodiscard]] bool optimize(Objective& objective, Network& network, Search& search,
                              const Observer& observe) const;
  void note_iteration(Search& search, const Network& network, const Assessment& assessment) const;

  MPI_Comm comm_;
  const Recipe& recipe_;
  std::span<const Record> records_;
  Evaluator evaluator_;
  std::optional<Evaluator> forced_evaluator_;
  Stage stage_{};
  std::vector<Piece> pieces_;
  std::int64_t round_length_ = 1;
};

}  // namespace fovea::learning
