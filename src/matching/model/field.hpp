#pragma once

#include <Eigen/Core>
#include <memory>
#include <span>
#include <vector>

#include "matching/classes.hpp"
#include "matching/evidence/clue.hpp"
#include "matching/evidence/survival.hpp"
#include "matching/model/softmax_fit.hpp"

namespace fovea::matching::fitted {

/// The log odds that row i is column a, against its being none of its candidates. With x the
/// features that the graphs give under the neighbours' beliefs, c those of the clues, and m
/// columns,
///
///     s     = log(1 + exp(u . x))
///     field = w . (x, c, s, 1)
///
/// s is the structure's log-likelihood ratio, never so low that a good clue cannot overrule it. A
/// clue's sure pairs may teach u; only seeds teach w, which starts as s + the clues' nats - log m.
class Field {
 public:
  /// A stretch of the features.
  struct Part {
    Evidence* evidence;
    int first;
    int count;
  };
  /// Which evidence may add candidates.
  enum class Proposers { all, structure, none };

  /// Collective. What it is given must outlive it.
  /// @param width How many candidates a row gets from its neighbours.
  /// @param doubts_structure Whether u starts from weights that say nothing, not from its defaults.
  Field(const LabelledPair& pair, std::span<Clue* const> clues, const Classes& classes, int width,
        bool doubts_structure);

  /// Collective. @param round Draws the random codes.
  void listen(std::span<const Beliefs::OfRow> owned, std::span<const char> pinned, int round);

  /// Adds proposals to `columns`, drops repeats, seeds' columns and other classes, and describes
  /// those that are left. The features last until the next call. @param row Global, and this
  /// rank's.
  [[nodiscard]] Features describe(Node row, std::vector<Node>& columns, Proposers proposers);

  [[nodiscard]] std::span<const Part> parts() const { return parts_; }
  [[nodiscard]] int structure_features() const { return structure_features_; }
  /// The place of s among the features. The constant follows it.
  [[nodiscard]] int structure_nats() const { return parts_.back().first + parts_.back().count; }
  /// Each kind of evidence departs from its defaults as far as the examples bear out.
  [[nodiscard]] const WeightPrior& structure_prior() const { return structure_prior_; }
  [[nodiscard]] const WeightPrior& prior() const { return prior_; }
  [[nodiscard]] const Survival& survival() const { return survival_; }

  Eigen::VectorXf structure_weights;  ///< u, which starts at its default.
  Eigen::VectorXf weights;            ///< w

 private:
  const Classes& classes_;
  Beliefs beliefs_;
  Survival survival_;
  std::vector<std::unique_ptr<Evidence>> structure_;
  std::vector<Part> parts_;
  int structure_features_ = 0;
  WeightPrior structure_prior_;
  WeightPrior prior_;
  std::vector<char> is_listed_;
  std::vector<Node> unwanted_;
  LargeVector<float> features_;
};

}  // namespace fovea::matching::fitted
