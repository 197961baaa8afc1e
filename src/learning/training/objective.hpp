#pragma once

#include <span>
#include <vector>

#include "fovea/learning/evaluator.hpp"

namespace fovea::learning {

/// What is added to the loss, and what may change at all.
struct Prior {
  std::vector<bool> learned;      ///< For each parameter.
  std::vector<double> precision;  ///< Of a pull towards `centre`; empty for none.
  std::vector<double> centre;
  /// Outside these decays a saturated neuron, or its integration, would be unstable.
  double least_decay = 0;
  double most_decay = 0;
  double barrier = 0;  ///< The precision of the pull back inside.
};

/// How good a network is. Errors are mean squares.
struct Assessment {
  double value = 0;  ///< What is minimised: half the fitted error, and the prior's share.
  double fit = 0;
  double held_out = 0;  ///< Equal to `fit` if nothing is held out.
  double pooled = 0;    ///< Over both kinds of target.
};

/// The function that optimisers minimise. It is a mean over the targets, so that rates and
/// dampings suit any amount of data. All calls are collective.
class Objective {
 public:
  /// The evaluator and the records must outlive it.
  Objective(Evaluator& evaluator, std::span<const Record> records, Prior prior);

  Assessment value(const Network& network);
  /// The gradient is zero for what is not learned.
  Assessment gradient(const Network& network, std::span<double> gradient);
  /// And so are the rows and columns of the curvature.
  Assessment curvature(const Network& network, std::span<double> gradient, Curvature& curvature);

 private:
  /// Calls `pull(place, precision, offset)` for each term of the prior.
  template <class Pull>
  void for_each_pull(const Network& network, Pull pull) const;
  [[nodiscard]] Assessment assess(const Network& network, const Loss& loss) const;
  void complete(const Network& network, std::span<double> gradient) const;

  Evaluator& evaluator_;
  std::span<const Record> records_;
  Prior prior_;
  double fitted_ = 0;  ///< The sum of the weights.
  double held_out_ = 0;
};

}  // namespace fovea::learning
