#pragma once

#include <span>
#include <vector>

#include "fovea/learning/evaluator.hpp"
#include "learning/training/stability.hpp"

namespace fovea::learning {

/// What is added to the loss, and what may change at all.
struct Prior {
  std::vector<bool> learned;      ///< For each parameter.
  std::vector<double> precision;  ///< Of a pull towards `centre`; empty for none.
  std::vector<double> centre;
  StableSet stable;  ///< Outside it the objective is infinite.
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
  /// The gradient is zero for what is not learned, and for a decay that presses on its bound.
  Assessment gradient(const Network& network, std::span<double> gradient);
  /// And so are the rows and columns of the curvature.
  Assessment curvature(const Network& network, std::span<double> gradient, Curvature& curvature);

  /// The next three hold fixed what the latest gradient or curvature did. See `Evaluator`.
  void curvature_times(const Network& network, std::span<const double> direction,
                       std::span<double> product);
  Assessment chord_gradient(const Network& network, const Network& other,
                            std::span<double> gradient);
  /// Random vectors whose covariance is the data's part of the curvature: R' times white noise.
  [[nodiscard]] std::vector<std::vector<double>> sample_curvature(const Network& network,
                                                                  std::size_t count);
  /// The prior's part, which is diagonal.
  [[nodiscard]] double prior_curvature(std::size_t place) const;
  [[nodiscard]] bool is_free(std::size_t place) const { return free_[place]; }

  /// Moves a network into the stable set, as far as its decays are learned.
  void project(Network& network) const;
  /// The projection of network + factor step.
  [[nodiscard]] Network moved(Network network, std::span<const double> step,
                              double factor = 1) const;
  [[nodiscard]] const StableSet& stable_set() const { return prior_.stable; }
  [[nodiscard]] bool learns_decays(const Layout& layout) const {
    return prior_.learned[layout.decay(0)];
  }
  [[nodiscard]] GradientMethod method() const { return evaluator_.method(); }
  [[nodiscard]] MPI_Comm comm() const { return evaluator_.comm(); }

 private:
  void free_parameters(const Network& network, std::span<const double> gradient);
  void add_prior_gradient(const Network& network, std::span<double> gradient) const;
  void normalize(std::span<double> gradient) const;
  [[nodiscard]] Assessment assess(const Network& network, const Loss& loss) const;

  Evaluator& evaluator_;
  std::span<const Record> records_;
  Prior prior_;
  std::vector<bool> free_;
  double fitted_ = 0;  ///< The sum of the weights.
  double held_out_ = 0;
};

}  // namespace fovea::learning
