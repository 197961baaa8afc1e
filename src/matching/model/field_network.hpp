#pragma once

#include <functional>
#include <span>
#include <vector>

#include "fovea/attention/scheduler.hpp"
#include "fovea/dynamics/stepper.hpp"
#include "matching/model/field.hpp"
#include "matching/model/neurons.hpp"
#include "matching/model/softmax_fit.hpp"

namespace fovea::matching::fitted {

/// The matching network under the fitted field. A unit of attention is a row, and the outputs v of
/// its neurons follow v' = chance(field(v)) - v. A row that is sure asks for no attention.
class FieldNetwork final : public Network, private Motion {
 public:
  /// Collective. `field` must outlive it, and may serve other networks between its rounds.
  FieldNetwork(Run& run, Field& field, Neurons start);

  /// Attends once to the rows in doubt, and returns how many they were. Collective.
  /// @param step How far the outputs move towards the chances, from 0 to 1.
  /// @param refit May change the field's weights, once it has heard the beliefs.
  std::int64_t run_round(int round, double step, std::function<void()> refit = {});

  /// The candidates and features of some rows, with the log discounts as offsets. Of a masked row,
  /// only the structure's features. Collective, and for `refit` to call.
  /// @param answers Ascending; the same on all ranks.
  [[nodiscard]] Examples examples(std::span<const Edge> answers);

  /// From now on the clues say nothing of these rows, so that they can test the structure.
  void mask(std::span<const Edge> anchors);
  [[nodiscard]] bool is_masked(Node row) const { return is_masked_[row]; }

  Neurons neurons;

 private:
  Benefits& benefits() override { return benefits_; }
  void load(const Window& window) override;
  void advance() override;
  void commit(const Window& /*window*/) override {}

  std::span<float> state() override { return neurons.outputs(); }
  void rate(double time, std::span<float> out) override;
  void step(double time, double duration) override;

  /// Leaves the row's candidates in `candidates_`, all but their odds.
  Features describe(Node row, Field::Proposers proposers);
  /// Turns a masked row's likelihood ratios into odds against its other columns, which have their
  /// price too. Were u to make up for that, it would raise all fields, and so the prices again.
  [[nodiscard]] float shift_of(Node row) const { return is_masked(row) ? -log_free_columns_ : 0; }
  /// Brings the chances up to date with the outputs. Without proposers no neuron changes places.
  void evaluate(Field::Proposers proposers);

  Run& run_;
  MPI_Comm comm_;
  Field& field_;
  Benefits benefits_;
  Stepper stepper_;
  std::vector<bool> is_masked_;

  // Of the round in hand.
  int round_ = 0;
  double step_ = 0;
  float log_free_columns_ = 0;
  std::function<void()> refit_;
  const Window* window_ = nullptr;
  std::vector<Node> columns_;
  std::vector<Neurons::Candidate> candidates_;
};

}  // namespace fovea::matching::fitted
