#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "fovea/run/checkpoint.hpp"
#include "matching/evidence/evidence.hpp"

namespace fovea::matching::fitted {

/// Rows whose column is known, each with its candidates' features.
struct Examples {
  struct Row {
    std::int32_t candidates;
    std::int32_t answer;  ///< The place of the true column among them, or -1.
  };

  /// @param offsets For each candidate, a part of its field that has no weight.
  void add(const Features& described, std::span<const float> offsets, std::int32_t answer);
  void append(const Examples& others);
  /// Those of all ranks, in their order. Collective.
  [[nodiscard]] Examples gathered(MPI_Comm comm) const;
  /// Collective, for examples that all ranks hold.
  void save(CheckpointWriter& checkpoint, const std::string& name) const;
  void restore(const CheckpointReader& checkpoint, const std::string& name);

  std::vector<Row> rows{};
  std::vector<float> features{};  ///< Candidate by candidate.
  std::vector<float> offsets{};
};

/// How well weights predict examples.
struct FitScore {
  double accuracy = 0;  ///< The share of rows whose likeliest candidate is the answer.
  double loss = 0;      ///< Minus the log-likelihood, for each row.
};

/// A normal prior of weights. Its covariance is `loose` `loose`' + diag(width^2 / variance of the
/// weight's feature).
struct WeightPrior {
  Eigen::VectorXf mean;
  /// A column for each direction in which the weights are all but free.
  Eigen::MatrixXf loose{};
  /// The weights of a group share the width that makes the examples likeliest. Without groups,
  /// every width is 1.
  std::vector<int> group_sizes{};
};

/// A softmax over each row's candidates and "none of them", whose field is 0:
///
///     P(a | i) = exp(w . x_ia + offset_ia) / (1 + sum over b of exp(w . x_ib + offset_ib))
///
/// Serial.
class SoftmaxFit {
 public:
  /// `examples` must outlive it.
  SoftmaxFit(const Examples& examples, WeightPrior prior);

  /// Newton's method on the log posterior, which is concave.
  [[nodiscard]] Eigen::VectorXf improve(const Eigen::VectorXf& weights, int most_steps) {
    return improve_some(weights, Eigen::VectorXf::Ones(weights.size()), most_steps);
  }
  /// Weights with `is_free` 0 stay as they start. The prior must not tie them to others.
  [[nodiscard]] Eigen::VectorXf improve_some(Eigen::VectorXf weights,
                                             const Eigen::VectorXf& is_free, int most_steps);
  [[nodiscard]] FitScore score(const Eigen::VectorXf& weights);

 private:
  /// Of minus the log-likelihood.
  struct Derivatives {
    Eigen::VectorXd gradient;
    Eigen::MatrixXd hessian;
  };

  /// Minus the log-likelihood. Leaves each candidate's probability in `chances_`.
  double loss(const Eigen::VectorXf& weights);
  /// Minus the log prior.
  [[nodiscard]] double penalty(const Eigen::VectorXf& weights) const;
  /// At the weights of the last `loss`.
  [[nodiscard]] Derivatives derivatives(const Eigen::VectorXf& is_free) const;
  void set_precision();
  void fit_widths(const Eigen::VectorXf& weights, const Derivatives& at);

  std::span<const Examples::Row> rows_;
  Eigen::Map<const Eigen::MatrixXf> features_;  ///< A column for each candidate.
  Eigen::Map<const Eigen::VectorXf> offsets_;
  WeightPrior prior_;
  Eigen::ArrayXd feature_variances_;
  Eigen::ArrayXd squared_widths_;
  Eigen::MatrixXd precision_;
  Eigen::VectorXf chances_;
  FitScore score_;
};

}  // namespace fovea::matching::fitted
