#include "learning/training/online_learner.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "fovea/core/error.hpp"
#include "learning/training/damped_system.hpp"

namespace fovea::learning {
namespace {

constexpr double online_rate = 3e-3;
constexpr double online_damping = 0.1;  // Times the recent mean square error, for each target.
constexpr double least_online_damping = 1e-10;
constexpr int online_attempts = 8;
constexpr double error_memory = 0.9;

}  // namespace

OnlineLearner::OnlineLearner(MPI_Comm comm, const TrainingSetup& setup, const OnlineOptions& online,
                             Model model)
    : setup_(setup),
      kept_(1 - 1 / online.memory),
      model_(std::move(model)),
      network_(model_.members.front().network),
      evaluator_(comm, network_.layout, model_.scheme, setup.evaluator),
      learned_(learned_mask(setup, network_.layout)),
      optimizer_{setup.options.rate.value_or(online_rate)} {
  for (const std::size_t place : network_.layout.places(Group::initial_state)) {
    learned_[place] = false;
  }
}

double OnlineLearner::follow(const Series& stretch, bool repeats_first_row) {
  Record record = sample(model_, stretch.trial(0)).record;
  if (repeats_first_row) std::fill_n(record.weights.begin(), model_.outputs.size(), 0.0);
  Objective objective(evaluator_, {&record, 1}, {.learned = learned_, .stable = setup_.stable});
  const double error = objective.value(network_).fit;
  if (!std::isfinite(error)) {
    throw InputError("the network has become unstable; lower `rate`, or raise `horizon`");
  }
  recent_ = repeats_first_row ? std::lerp(error, recent_, error_memory) : error;

  const Observer once = [](const Network& /*at*/, const Assessment& /*there*/) { return false; };
  if (setup_.optimizer == Optimizer::levenberg_marquardt) {
    update_recursively(objective, std::reduce(record.weights.begin(), record.weights.end()));
  } else {
    const auto step = setup_.optimizer == Optimizer::adam ? adam : descend;
    // One hard stretch must not slow all later ones down.
    const double rate = optimizer_.rate_or_damping;
    step(objective, network_, optimizer_, once);
    optimizer_.rate_or_damping = std::min(setup_.options.rate.value_or(online_rate),
                                          2 * std::max(optimizer_.rate_or_damping, rate / 8));
  }
  const std::array last{record.steps.size()};
  const std::vector<double> state = evaluator_.simulate(network_, record, last).states;
  std::ranges::copy(state, network_.initial_state().begin());
  return error;
}

Model OnlineLearner::model() const {
  Model model = model_;
  Network& network = model.members.front().network;
  std::copy_n(network_.parameters.begin(), network.layout.initial_state(0),
              network.parameters.begin());
  return model;
}

void OnlineLearner::save(CheckpointWriter& out) const {
  out.put_array("online.parameters", network_.parameters);
  out.put("online.pace", optimizer_.rate_or_damping);
  out.put_array("online.memory", optimizer_.memory);
  out.put_array("online.curvature", information_);
  out.put("online.error", recent_);
}

void OnlineLearner::restore(const CheckpointReader& saved) {
  saved.read_slice("online.parameters", 0, network_.parameters);
  optimizer_ = {saved.get<double>("online.pace"), saved.get_array<double>("online.memory")};
  information_ = saved.get_array<double>("online.curvature");
  recent_ = saved.get<double>("online.error");
}

/// Gauss-Newton on all stretches so far, of which only a fading curvature is kept.
void OnlineLearner::update_recursively(Objective& objective, double targets) {
  std::vector<double> gradient(network_.parameters.size());
  Curvature curvature;
  const Assessment here = objective.curvature(network_, gradient, curvature);
  if (!all_finite(curvature.shared)) return;
  information_.resize(curvature.shared.size(), 0.0);
  for (std::size_t i = 0; i < information_.size(); ++i) {
    information_[i] = kept_ * information_[i] + targets * curvature.shared[i];
  }
  curvature.shared = information_;
  for (double& slope : gradient) slope *= targets;

  double damping = std::max(online_damping * recent_ * targets / (1 - kept_), least_online_damping);
  std::vector<double> step;
  for (int attempt = 0; attempt < online_attempts; ++attempt, damping *= 10) {
    if (!damped_step(evaluator_.comm(), curvature, network_.layout.neurons, gradient, damping,
                     step))
      continue;
    Network trial = objective.moved(network_, step);
    if (objective.value(trial).value < here.value) {
      network_ = std::move(trial);
      return;
    }
  }
}

}  // namespace fovea::learning
