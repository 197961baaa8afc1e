#include "fovea/learning/online.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "fovea/core/error.hpp"
#include "learning/training/optimizers.hpp"
#include "learning/training/recipe.hpp"

namespace fovea::learning {
namespace {

constexpr double seconds_between_models = 2;
constexpr double online_rate = 3e-3;
constexpr double online_damping = 0.1;  // Times the recent mean square error, for each target.
constexpr double least_online_damping = 1e-10;
constexpr int online_attempts = 8;
constexpr double error_memory = 0.9;

/// Follows a stream with one network. Each stretch starts from the state that the last one left,
/// taken as given, and makes one update.
class Tracker {
 public:
  Tracker(MPI_Comm comm, const Recipe& recipe, const OnlineOptions& online, Model model)
      : recipe_(recipe),
        kept_(1 - 1 / online.memory),
        model_(std::move(model)),
        network_(model_.members.front().network),
        evaluator_(comm, network_.layout, model_.scheme, recipe.evaluator),
        learned_(learned_mask(recipe, network_.layout)),
        optimizer_{recipe.options.rate.value_or(online_rate)} {
    for (const std::size_t place : network_.layout.places(Group::initial_state)) {
      learned_[place] = false;
    }
  }

  /// Returns the mean square error with which the stretch was predicted, before it was learned.
  double follow(const Series& stretch, bool repeats_first_row) {
    Record record = sample(model_, stretch.trial(0)).record;
    if (repeats_first_row) std::fill_n(record.weights.begin(), model_.outputs.size(), 0.0);
    Objective objective(evaluator_, {&record, 1}, {.learned = learned_});
    const double error = objective.value(network_).fit;
    if (!std::isfinite(error)) {
      throw InputError("the network has become unstable; lower --rate, or raise --horizon");
    }
    recent_ = repeats_first_row ? std::lerp(error, recent_, error_memory) : error;

    const Observer once = [](const Network& /*at*/, const Assessment& /*there*/) { return false; };
    if (recipe_.optimizer == Optimizer::levenberg_marquardt) {
      update_recursively(objective, std::reduce(record.weights.begin(), record.weights.end()));
    } else {
      const auto step = recipe_.optimizer == Optimizer::adam ? adam : descend;
      // One hard stretch must not slow all later ones down.
      const double rate = optimizer_.pace;
      step(objective, network_, optimizer_, once);
      optimizer_.pace = std::min(recipe_.options.rate.value_or(online_rate),
                                 2 * std::max(optimizer_.pace, rate / 8));
    }
    const std::array last{record.steps.size()};
    const std::vector<double> state = evaluator_.simulate(network_, record, last).states;
    std::ranges::copy(state, network_.initial_state().begin());
    return error;
  }

  /// Its initial state is that at the start of the stream.
  [[nodiscard]] Model model() const {
    Model model = model_;
    Network& network = model.members.front().network;
    std::copy_n(network_.parameters.begin(), network.layout.initial_state(0),
                network.parameters.begin());
    return model;
  }

  [[nodiscard]] double recent_error() const { return recent_; }
  [[nodiscard]] Cost cost() const { return evaluator_.cost(); }

 private:
  /// Gauss-Newton on all stretches so far, of which only a fading curvature is kept.
  void update_recursively(Objective& objective, double targets) {
    std::vector<double> gradient(network_.parameters.size());
    Curvature curvature;
    const Assessment here = objective.curvature(network_, gradient, curvature);
    if (!all_finite(curvature.shared)) return;
    known_.resize(curvature.shared.size(), 0.0);
    for (std::size_t i = 0; i < known_.size(); ++i) {
      known_[i] = kept_ * known_[i] + targets * curvature.shared[i];
    }
    curvature.shared = known_;
    for (double& slope : gradient) slope *= targets;

    double damping =
        std::max(online_damping * recent_ * targets / (1 - kept_), least_online_damping);
    std::vector<double> step;
    for (int attempt = 0; attempt < online_attempts; ++attempt, damping *= 10) {
      if (!damped_step(curvature, network_.layout.neurons, gradient, damping, step)) continue;
      Network trial = network_;
      std::ranges::transform(network_.parameters, step, trial.parameters.begin(), std::plus());
      if (objective.value(trial).value < here.value) {
        network_ = std::move(trial);
        return;
      }
    }
  }

  const Recipe& recipe_;
  double kept_;
  Model model_;
  Network network_;
  Evaluator evaluator_;
  std::vector<bool> learned_;
  OptimizerState optimizer_;
  std::vector<double> known_;
  double recent_ = 0;
};

TrainingOptions options_for_opening(TrainingOptions options, const Series& opening) {
  if (options.optimizer == Optimizer::lbfgs) {
    throw InputError("--online needs --optimizer lm, adam or descent; lbfgs needs fixed data");
  }
  if (!options.optimizer && make_recipe(opening, options).optimizer == Optimizer::lbfgs) {
    options.optimizer = Optimizer::adam;
  }
  options.members = 1;
  if (options.start) {
    options.starts = 1;
    options.iterations = options.iterations.value_or(0);
  } else if (!options.starts) {
    options.starts = 4;
  }
  return options;
}

}  // namespace

std::optional<Model> learn_online(SeriesStream& stream, const TrainingOptions& options,
                                  const OnlineOptions& online, Run& run,
                                  const std::function<void(const Model&)>& publish) {
  std::optional<SeriesFile> stretch = stream.next(online.opening);
  if (!stretch) throw InputError("the stream has already ended");
  report_reading(*stretch, run);
  const TrainingOptions opening = options_for_opening(options, stretch->series);
  const Recipe recipe = make_recipe(stretch->series, opening);
  std::optional<Model> first = train(stretch->series, opening, run);
  if (!first) return std::nullopt;
  publish(*first);

  const auto phase = run.phase("follow");
  Tracker tracker(run.comm(), recipe, online, std::move(*first));
  std::int64_t rows = 1;
  double published = run.elapsed();
  for (; stretch && run.safe_point(); stretch = stream.next(online.horizon)) {
    run.record({{"loss", tracker.follow(stretch->series, rows > 1)}});
    run.count_round();
    rows += static_cast<std::int64_t>(stretch->series.rows()) - 1;
    if (run.elapsed() - published < seconds_between_models) continue;
    publish(tracker.model());
    published = run.elapsed();
  }
  run.count_updates(tracker.cost().updates);
  run.set_converged(!stretch);
  run.figure("rows", rows);
  run.figure("recent_error", std::sqrt(tracker.recent_error()));
  run.note(fmt::format("followed {} rows; the latest were predicted with a scaled error of {:.3g}",
                       rows, std::sqrt(tracker.recent_error())));
  return tracker.model();
}

}  // namespace fovea::learning
