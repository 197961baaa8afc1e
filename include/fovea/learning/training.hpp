#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "fovea/learning/evaluator.hpp"
#include "fovea/learning/model.hpp"
#include "fovea/run/effort.hpp"
#include "fovea/run/run.hpp"

namespace fovea::learning {

enum class Form {
  practical,  ///< Input weights, biases and a readout, on scaled data.
  paper       ///< Input, hidden and output neurons, on the data as they are.
};

enum class Optimizer { levenberg_marquardt, lbfgs, adam, descent };

/// What is left empty is chosen to suit the data and the other options.
struct TrainingOptions {
  Form form = Form::practical;
  std::optional<std::size_t> neurons{};
  Activation activation = Activation::tanh;
  std::size_t fan_in = 0;  ///< Entries in each row of a sparse T; 0 for a dense one.
  std::size_t reach = 0;   ///< How far in number a sparse T connects; 0 for no bound.
  std::vector<Group> learned{};
  std::optional<bool> shared_initial_state{};  ///< Otherwise each trial has its own.
  std::optional<Model> start{};  ///< Go on from this model, rather than random networks.
  /// Try what is simpler: dead times, a linear model in place of the networks, and networks of the
  /// default size from which to build wider ones. It needs held-out data and the default schedule.
  bool simplify = true;

  std::optional<bool> scaled{};  ///< Standardise the columns and choose a unit of time.
  bool hold_inputs = false;
  std::size_t substeps = 1;

  std::optional<Optimizer> optimizer{};
  std::optional<GradientMethod> method{};
  double memory_budget = EvaluatorOptions().memory_budget;
  WindowOptions window{};
  bool check_gradient = false;

  std::optional<std::size_t> starts{};
  std::optional<std::size_t> members{};     ///< Most networks that the model averages.
  std::optional<std::size_t> iterations{};  ///< If given, every start trains on all of the data.
  std::optional<double> rate{};             ///< Of Adam and of plain descent.
  std::optional<double> weight_decay{};
  std::optional<double> hold_out{};  ///< The share of the targets that a start does not fit.
  double tolerance = 1e-5;           ///< A scaled RMSE that is good enough.
  double forcing = 0;                ///< The first strength of teacher forcing.
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
};

/// Fits a model to a series. Collective. Returns nothing after a dry run.
/// Throws InputError if the options do not go together or the series cannot be learned from.
[[nodiscard]] std::optional<Model> train(const Series& series, const TrainingOptions& options,
                                         Run& run);

}  // namespace fovea::learning
