#include "fovea/learning/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/training/prior.hpp"
#include "learning/training/summary.hpp"
#include "learning/training/time_budget.hpp"
#include "learning/training/trainer.hpp"

namespace fovea::learning {
namespace {

/// A network joins the model if its mean square error is at most this multiple of the best.
constexpr double worst_member = 2;
constexpr double least_bytes_per_connection = 40;

/// Whether ranks do better with starts of their own than by sharing records or neurons.
bool should_deal(const TrainingSetup& setup, std::size_t records, std::size_t starts,
                 MPI_Comm comm) {
  const bool divisible = records > 1 || is_worth_splitting(setup.layout, setup.evaluator.method);
  return starts > 1 && (!divisible || starts >= static_cast<std::size_t>(size_of(comm)));
}

/// Successive halving over the starts. Every rank knows every start between rounds; during one,
/// the ranks either deal the starts out or work on each together.
class SuccessiveHalving {
 public:
  SuccessiveHalving(const TrainingSetup& setup, std::span<const Record> records,
                    std::vector<Stage> stages, Run& run)
      : setup_(setup),
        records_(records),
        stages_(std::move(stages)),
        run_(run),
        deals_starts_(should_deal(setup, records.size(), stages_.front().starts, run.comm())),
        team_(deals_starts_ ? MPI_COMM_SELF : run.comm()),
        trainer_(team_, setup, records),
        budget_(run) {}

  void run() {
    budget_.calibrate(trainer_.evaluator(), setup_, records_, stages_.back().starts);
    run_.resumed() != nullptr ? load(*run_.resumed()) : begin();
    while (run_.safe_point([this](CheckpointWriter& out) { save(out); })) {
      if (std::ranges::any_of(candidates_, is_running)) {
        for_each_running([this](Candidate& candidate) { take_turn(candidate); });
        report_round();
      } else if (stage_ + 1 < stages_.size()) {
        next_stage();
      } else {
        run_.set_converged(true);
        break;
      }
    }
    rank_candidates();
  }

  [[nodiscard]] Model make_model() {
    std::vector<Candidate::Progress> finalists;
    for (const Candidate& candidate : candidates_) finalists.push_back(candidate.progress);
    const double worst = worst_member * candidates_.front().progress.best.pooled;
    std::erase_if(candidates_, [&](const Candidate& candidate) {
      return candidate.progress.best.pooled > worst;
    });
    candidates_.resize(
        std::min({candidates_.size(), setup_.members, stages_.back().starts, budget_.members()}));

    Model model = setup_.frame;
    std::vector<Candidate::Progress> chosen;
    std::vector<HeldOutRun> runs;
    for (const Candidate& candidate : candidates_) {
      auto [member, held_out_run] = trainer_.finish(candidate);
      if (!all_finite(held_out_run.outputs) || !std::isfinite(member.noise)) continue;
      model.members.push_back(std::move(member));
      runs.push_back(std::move(held_out_run));
      chosen.push_back(candidate.progress);
    }
    if (model.members.empty()) {
      throw InputError(
          "training diverged: every start overflows on these data; leave scaling on, or shorten "
          "the steps with `substeps`");
    }
    model.calibration = calibrate(records_, runs, model.outputs.size());
    run_.count_updates(trainer_.cost().updates);
    report_candidates(setup_, finalists, chosen, run_);
    return model;
  }

 private:
  static bool is_running(const Candidate& candidate) {
    return candidate.progress.outcome == Candidate::running ||
           candidate.progress.outcome == Candidate::waiting;
  }

  [[nodiscard]] bool saves() const { return !run_.options().checkpoint.empty(); }
  [[nodiscard]] bool is_stopping() const { return saves() && any_rank(team_, run_.is_stopping()); }
  [[nodiscard]] bool is_out_of_time() const {
    return run_.has_time_limit() && any_rank(team_, run_.seconds_left() <= 0);
  }

  /// Starts do not affect each other within a stage, so one that sits a round out loses nothing.
  /// A turn that a stop request cuts short is undone, for a resumed run to go on bit for bit.
  void take_turn(Candidate& candidate) {
    if (is_stopping() || is_out_of_time()) return;
    std::optional<Candidate> before = saves() ? std::optional(candidate) : std::nullopt;
    bool stopped = false;
    trainer_.train(candidate, budget_, [&] {
      stopped = is_stopping();
      return stopped || is_out_of_time();
    });
    if (stopped && before) candidate = std::move(*before);
  }

  template <class Work>
  void for_each_running(Work work) {
    std::vector<Candidate*> due;
    for (Candidate& candidate : candidates_) {
      if (is_running(candidate)) due.push_back(&candidate);
    }
    if (!deals_starts_) {
      for (Candidate* candidate : due) work(*candidate);
      return;
    }
    const std::size_t ranks = size_of(run_.comm());
    agree(run_.comm(), [&] {
      for (std::size_t i = rank_of(run_.comm()); i < due.size(); i += ranks) work(*due[i]);
    });
    for (std::size_t i = 0; i < due.size(); ++i)
      due[i]->share(run_.comm(), static_cast<int>(i % ranks));
  }

  void begin() {
    for (std::size_t start = 0; start < stages_.front().starts; ++start) {
      const TrainingOptions& options = setup_.options;
      Candidate candidate{
          {.start = static_cast<std::int64_t>(start),
           .rate_or_damping = setup_.first_rate_or_damping,
           .prior_factor = options.iterations || options.start ? weak_prior : strong_prior}};
      const Network network = first_network(setup_, records_, start);
      candidate.restart(network, network, {});
      candidates_.push_back(std::move(candidate));
    }
    enter_stage();
    // However short the time, there is one network whose error is known.
    agree(run_.comm(), [this] { trainer_.admit(candidates_.front()); });
  }

  void enter_stage() {
    trainer_.enter(stages_[stage_]);
    budget_.enter(stages_[stage_]);
    for (Candidate& candidate : candidates_) candidate.progress.outcome = Candidate::waiting;
  }

  void rank_candidates() {
    if (stages_[stage_].is_probe) judge_probe(candidates_);
    std::ranges::stable_sort(
        candidates_, {}, [](const Candidate& candidate) { return candidate.progress.best.pooled; });
  }

  void next_stage() {
    rank_candidates();
    candidates_.resize(std::min(candidates_.size(), stages_[++stage_].starts));
    enter_stage();
  }

  void report_round() {
    const Candidate& best = *std::ranges::min_element(
        candidates_, {}, [](const Candidate& candidate) { return candidate.progress.best.pooled; });
    std::int64_t iterations = 0;
    for (const Candidate& candidate : candidates_)
      iterations = std::max(iterations, candidate.progress.iterations);
    run_.count_round();
    run_.record({{"loss", best.progress.best.fit}, {"held_out", best.progress.best.held_out}});
    const double done =
        static_cast<double>(iterations) / static_cast<double>(stages_[stage_].iterations);
    run_.progress((static_cast<double>(stage_) + done) / static_cast<double>(stages_.size()));
  }

  void save(CheckpointWriter& out) const {
    out.put("learn.stage", static_cast<std::uint64_t>(stage_));
    out.put("learn.starts", static_cast<std::uint64_t>(candidates_.size()));
    for (std::size_t i = 0; i < candidates_.size(); ++i) candidates_[i].save(out, i);
  }

  void load(const CheckpointReader& in) {
    stage_ = in.get<std::uint64_t>("learn.stage");
    for (std::size_t i = 0; i < in.get<std::uint64_t>("learn.starts"); ++i) {
      candidates_.push_back(Candidate::load(in, i, setup_.layout));
    }
    trainer_.enter(stages_.at(stage_));
    budget_.enter(stages_[stage_]);
  }

  const TrainingSetup& setup_;
  std::span<const Record> records_;
  std::vector<Stage> stages_;
  Run& run_;
  bool deals_starts_;
  MPI_Comm team_;  ///< The ranks that work on a start together.
  Trainer trainer_;
  TimeBudget budget_;
  std::size_t stage_ = 0;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::optional<Model> train(const Series& series, const TrainingOptions& options, Run& run) {
  const double connections =
      static_cast<double>(options.neurons.value_or(0)) * static_cast<double>(options.fan_in);
  require_memory(run.comm(), {.per_rank = connections * least_bytes_per_connection}, "the network");
  const TrainingSetup setup = make_setup(series, options);
  std::vector<Record> records = sample_all(setup.frame, series);
  for (std::size_t r = 0; r < records.size(); ++r) {
    records[r].initial_state = r % setup.layout.initial_states;
  }
  const std::vector<Stage> stages = plan_stages(setup, total_steps(records));
  describe_setup(setup, series.trials(), stages.front().starts, run);
  if (!run.admit(memory_need(setup, records, stages.front().starts, run))) return std::nullopt;
  if (options.check_gradient) check_first_gradient(setup, records, run);

  SuccessiveHalving halving(setup, records, stages, run);
  {
    const auto phase = run.phase("train");
    halving.run();
  }
  const auto phase = run.phase("assess");
  Model model = halving.make_model();
  report_prediction(series, predict(run.comm(), model, series), 0, run);
  return model;
}

}  // namespace fovea::learning
