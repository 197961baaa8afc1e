// Training goes from simple models to the one that was asked for: linear models give dead times and
// starts; networks of the default size give the starts of wider ones; and in the end a linear model
// wins if the networks predict held-out data no better.

#include "fovea/learning/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc_event.hpp"
#include "fovea/io/text_source.hpp"
#include "learning/engine/rows.hpp"
#include "learning/linear/structure.hpp"
#include "learning/training/starts.hpp"
#include "learning/training/successive_halving.hpp"
#include "learning/training/summary.hpp"

namespace fovea::learning {
namespace {

constexpr double least_bytes_per_connection = 40;
constexpr double seconds_for_linear_models = 1;  // With less time than this, there are none.
constexpr std::size_t linear_members = 5;
constexpr std::size_t most_wide_starts = 4;
/// The most by which the winner may have a higher held-out mean square error than the loser.
constexpr double largest_margin = 1.5;
constexpr double expected_gain = 1.2;    // Of a linear model, from its last iterations.
constexpr double white_correlation = 3;  // Errors count as noise if fewer than so many make one.
/// Marks a checkpoint whose run may have tried simpler models. Those of release 0.1 have not.
constexpr const char* simplifies_entry = "learn.simplifies";

/// The geometric mean over the outputs of the mean square error on held-out data.
double held_out_variance(const Model& model) {
  if (model.members.empty() || model.calibration.empty()) return HUGE_VAL;
  double sum = 0;
  for (const Calibration& output : model.calibration) sum += 2 * std::log(output.error);
  return std::exp(sum / static_cast<double>(model.calibration.size()));
}

/// Only rank 0 holds the linear models; what it makes of them is sent to the others.
class Training {
 public:
  Training(TrainingSetup setup, const Series& series, Run& run)
      : setup_(std::move(setup)), series_(series), run_(run) {
    sample_series();
  }

  std::optional<Model> run() {
    const std::size_t starts = plan_stages(first_setup(), total_steps(records_)).front().starts;
    describe_setup(setup_, series_.trials(), starts, run_);
    if (!run_.admit(memory_need(setup_, records_, starts, run_))) return std::nullopt;
    if (setup_.options.check_gradient) check_first_gradient(setup_, records_, run_);
    const auto phase = run_.phase("train");
    if (setup_.starts_linear) fit_linear_models();
    train_first_networks();
    if (setup_.narrow_neurons > 0 && in_time_) train_wide_networks();
    Ensemble best = searches_.back().make_ensemble();
    if (setup_.simplifies && in_time_) consider_linear_model(best);
    if (best.model.members.empty()) {
      throw InputError(
          "training diverged: every start overflows on these data; leave scaling on, or shorten "
          "the steps with `substeps`");
    }
    run_.set_converged(in_time_);
    report_candidates(setup_, best.finalists, best.chosen, run_);
    return std::move(best.model);
  }

 private:
  void sample_series() {
    records_ = sample_all(setup_.scaling, series_);
    for (std::size_t r = 0; r < records_.size(); ++r)
      records_[r].initial_state = r % setup_.layout.initial_states;
  }

  [[nodiscard]] TrainingSetup first_setup() const {
    return setup_.narrow_neurons > 0
               ? resized(setup_, setup_.narrow_neurons, setup_.layout.activation)
               : setup_;
  }

  void fit_linear_models() {
    const bool has_time = !run_.has_time_limit() ||
                          run_.seconds_left() > seconds_for_linear_models ||
                          run_.resumed() != nullptr;
    static const LogEvent event("LearnLinearFit");
    const auto timer = event.time();
    std::vector<double> dead_times;
    agree(run_.comm(), [&] {
      if (rank_of(run_.comm()) != 0 || !has_time) return;
      LinearStructure found =
          find_linear_structure(series_, setup_.scaling, setup_.layout.neurons, setup_.simplifies);
      dead_times = std::move(found.dead_times);
      linear_ = std::move(found.models);
    });
    broadcast(run_.comm(), dead_times);
    for (const LinearModel& model : linear_) orders_.push_back(model.order);
    broadcast(run_.comm(), orders_);

    if (std::ranges::count(dead_times, 0.0) == std::ssize(dead_times)) return;
    for (std::size_t m = 0; m < dead_times.size(); ++m) {
      Channel& input = setup_.scaling.inputs[m];
      input.dead_time = dead_times[m];
      if (input.dead_time > 0)
        run_.note(fmt::format("input {} acts after a dead time of {:.4g}", excerpt(input.name),
                              input.dead_time));
    }
    run_.figure("dead_times", dead_times);
    sample_series();
  }

  /// Adds starts that run as the best linear model does that fits in them, if there is one.
  void add_linear_starts(TrainingSetup& setup, std::size_t count) const {
    const auto fitting = std::ranges::upper_bound(orders_, setup.layout.neurons) - orders_.begin();
    for (; fitting > 0 && count > 0; --count) {
      Network network(setup.layout);
      if (!linear_.empty())
        network = network_like(linear_[fitting - 1], setup, setup.firsts.size());
      broadcast(run_.comm(), network.parameters);
      setup.firsts.push_back(std::move(network));
    }
  }

  void search(const char* name, TrainingSetup setup, std::vector<TrainingStage> stages) {
    SuccessiveHalving& latest =
        searches_.emplace_back(name, std::move(setup), records_, std::move(stages), run_);
    in_time_ = latest.run([this](CheckpointWriter& out) {
      out.put(simplifies_entry, 1);
      for (const SuccessiveHalving& each : searches_) each.save(out);
    });
  }

  void train_first_networks() {
    TrainingSetup setup = first_setup();
    std::vector<TrainingStage> stages = plan_stages(setup, total_steps(records_));
    // Half of the starts. Random ones begin behind, but often end ahead on a nonlinear system.
    add_linear_starts(setup, (stages.front().starts + 1) / 2);
    search(setup_.narrow_neurons > 0 ? "learn.narrow" : "learn", std::move(setup),
           std::move(stages));
  }

  /// A linear model of higher order may hold modes that no narrow network could. Networks of its
  /// size then come first.
  void train_wide_networks() {
    const double narrow_error = searches_.back().leaders().front().progress.best.pooled;
    const std::size_t neurons = setup_.layout.neurons;
    std::size_t modal = 0;
    for (const LinearModel& model : linear_) {
      if (modal == 0 && model.order > setup_.narrow_neurons &&
          2 * model.errors.variance() <= narrow_error)
        modal = std::min(padded(model.order), neurons);
    }
    broadcast(run_.comm(), modal);
    if (modal > 0 && modal < neurons)
      widen("learn.modal", resized(setup_, modal, setup_.layout.activation), linear_members);
    if (in_time_) widen("learn", setup_, modal == neurons ? linear_members : 0);
  }

  /// Its starts are linear models, or means of as many of the last search's networks as fit.
  void widen(const char* name, TrainingSetup setup, std::size_t linear_starts) {
    std::vector<Network> narrow;
    for (const Candidate& leader : searches_.back().leaders())
      narrow.push_back(leader.best_whole());
    const std::size_t parts =
        std::min(narrow.size(), setup.layout.neurons / narrow.front().layout.neurons);
    // A lone start would have no ensemble, so half a second one is filled up from the first.
    const std::size_t groups =
        std::max<std::size_t>(narrow.size() / parts, 2 * narrow.size() >= 3 * parts ? 2 : 1);
    for (std::size_t start = 0; start < std::min(groups, linear_starts > 0 ? 1 : most_wide_starts);
         ++start) {
      setup.firsts.push_back(network_of_parts(std::span(narrow).first(parts), setup, start));
      std::rotate(narrow.begin(), narrow.begin() + static_cast<std::ptrdiff_t>(parts),
                  narrow.end());
    }
    add_linear_starts(setup, linear_starts);
    setup.first_prior_factor = searches_.back().leaders().front().progress.prior_factor;
    setup.is_anchored = setup.layout.inputs > 0 && setup.layout.activation == Activation::tanh;
    std::vector<TrainingStage> stages = plan_refinement(setup, total_steps(records_));
    search(name, std::move(setup), std::move(stages));
  }

  /// If its errors are mere noise, the linear model has missed nothing, and the networks must be
  /// better by what their freedom explains, as in Akaike's criterion. If not, it must be clearly
  /// better.
  void consider_linear_model(Ensemble& best) {
    const Candidate::Progress& leader = best.finalists.front();
    const double tolerance = setup_.options.tolerance;
    const bool is_noise = any_rank(
        run_.comm(), !linear_.empty() && linear_.back().errors.correlation() < white_correlation);
    const double freedom =
        static_cast<double>(setup_.layout.initial_state(0)) / std::max(leader.evidence, 1.0);
    const double margin = is_noise ? std::min(1 + 2 * freedom, largest_margin) : 1 / largest_margin;
    // On short excerpts, slow modes with free starts let a high order fit what is not linear at
    // all.
    if (orders_.empty() || (!is_noise && orders_.back() > searches_.front().setup().layout.neurons))
      return;
    const double reachable =
        margin * expected_gain * std::max(leader.best.held_out, tolerance * tolerance);
    if (any_rank(run_.comm(), !linear_.empty() && linear_.back().errors.variance() > reachable))
      return;
    TrainingSetup setup = resized(setup_, orders_.back(), Activation::identity);
    setup.adapts_prior = false;
    add_linear_starts(setup,
                      std::min(linear_members, setup.options.starts.value_or(linear_members)));
    std::vector<TrainingStage> stages = plan_refinement(setup, total_steps(records_));
    search("learn.linear", std::move(setup), std::move(stages));
    Ensemble linear = searches_.back().make_ensemble();

    const double variance = held_out_variance(linear.model);
    if (!any_rank(run_.comm(), variance < margin * std::max(held_out_variance(best.model),
                                                            tolerance * tolerance)))
      return;
    run_.note(
        fmt::format("a linear model of order {} predicts the held-out data as well as the "
                    "networks, and takes their place (`simplify=no` keeps them)",
                    orders_.back()));
    best = std::move(linear);
  }

  TrainingSetup setup_;
  const Series& series_;
  Run& run_;
  std::vector<Record> records_;
  std::vector<LinearModel> linear_;
  std::vector<std::size_t> orders_;  ///< Theirs, on all ranks.
  std::deque<SuccessiveHalving> searches_;
  bool in_time_ = true;
};

}  // namespace

std::optional<Model> train(const Series& series, const TrainingOptions& options, Run& run) {
  const double connections =
      static_cast<double>(options.neurons.value_or(0)) * static_cast<double>(options.fan_in);
  require_memory(run.comm(), {.per_rank = connections * least_bytes_per_connection}, "the network");
  TrainingOptions settled = options;
  if (const CheckpointReader* saved = run.resumed();
      saved != nullptr && !saved->has(simplifies_entry))
    settled.simplify = false;
  std::optional<Model> model = Training(make_setup(series, std::move(settled)), series, run).run();
  if (!model) return model;
  const auto phase = run.phase("assess");
  const Layout& layout = model->members.front().network.layout;
  run.figure("neurons", static_cast<std::int64_t>(layout.neurons));
  run.figure("linear", layout.activation == Activation::identity);
  const Forecast fitted = forecast(run.comm(), *model, series);
  const double power = std::ranges::max(fitted.power);
  model->highest_power =
      std::max(std::isfinite(power) ? power : 0, options.start ? options.start->highest_power : 0);
  broadcast(run.comm(), model->highest_power);
  report_prediction(series, fitted.outputs, 0, run);
  return model;
}

}  // namespace fovea::learning
