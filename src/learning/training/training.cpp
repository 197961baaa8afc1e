#include "fovea/learning/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/training/coach.hpp"
#include "learning/training/prior.hpp"
#include "learning/training/summary.hpp"
#include "learning/training/timekeeper.hpp"

namespace fovea::learning {
namespace {

/// A network joins the model if its mean square error is at most this multiple of the best.
constexpr double worst_member = 2;
constexpr double least_bytes_per_connection = 40;

/// Whether ranks do better with starts of their own than by sharing records or neurons.
bool should_deal(const Recipe& recipe, std::size_t records, std::size_t starts, MPI_Comm comm) {
  const bool divisible = records > 1 || is_worth_splitting(recipe.layout, recipe.evaluator.method);
  return starts > 1 && (!divisible || starts >= static_cast<std::size_t>(size_of(comm)));
}

/// Successive halving over the starts. Every rank knows every start between rounds; during one,
/// the ranks either deal the starts out or work on each together.
class Tournament {
 public:
  Tournament(const Recipe& recipe, std::span<const Record> records, std::vector<Stage> stages,
             Run& run)
      : recipe_(recipe),
        records_(records),
        stages_(std::move(stages)),
        run_(run),
        deals_starts_(should_deal(recipe, records.size(), stages_.front().starts, run.comm())),
        team_(deals_starts_ ? MPI_COMM_SELF : run.comm()),
        coach_(team_, recipe, records),
        timekeeper_(run) {}

  void play() {
    timekeeper_.calibrate(coach_.evaluator(), recipe_, records_, stages_.back().starts);
    run_.resumed() != nullptr ? load(*run_.resumed()) : begin();
    while (run_.safe_point([this](CheckpointWriter& out) { save(out); })) {
      if (std::ranges::any_of(searches_, is_running)) {
        for_each_running([this](Search& search) { take_turn(search); });
        report_round();
      } else if (stage_ + 1 < stages_.size()) {
        next_stage();
      } else {
        run_.set_converged(true);
        break;
      }
    }
    rank_searches();
  }

  [[nodiscard]] Model make_model() {
    std::vector<Search::Progress> finalists;
    for (const Search& search : searches_) finalists.push_back(search.progress);
    const double worst = worst_member * searches_.front().progress.best.pooled;
    std::erase_if(searches_,
                  [&](const Search& search) { return search.progress.best.pooled > worst; });
    searches_.resize(std::min(
        {searches_.size(), recipe_.members, stages_.back().starts, timekeeper_.members()}));

    Model model = recipe_.frame;
    std::vector<Search::Progress> chosen;
    for (const Search& search : searches_) {
      Member member = coach_.graduate(search);
      if (!all_finite(member.typical_states) || !std::isfinite(member.noise)) continue;
      model.members.push_back(std::move(member));
      chosen.push_back(search.progress);
    }
    if (model.members.empty()) {
      throw InputError(
          "training diverged: every start overflows on these data; leave scaling on, or shorten "
          "the steps with --substeps");
    }
    run_.count_updates(coach_.cost().updates);
    report_searches(recipe_, finalists, chosen, run_);
    return model;
  }

 private:
  static bool is_running(const Search& search) {
    return search.progress.outcome == Search::running || search.progress.outcome == Search::waiting;
  }

  [[nodiscard]] bool saves() const { return !run_.options().checkpoint.empty(); }
  [[nodiscard]] bool is_stopping() const { return saves() && any_rank(team_, run_.is_stopping()); }
  [[nodiscard]] bool is_out_of_time() const {
    return run_.has_time_limit() && any_rank(team_, run_.seconds_left() <= 0);
  }

  /// Starts do not affect each other within a stage, so one that sits a round out loses nothing.
  /// A turn that a stop request cuts short is undone, for a resumed run to go on bit for bit.
  void take_turn(Search& search) {
    if (is_stopping() || is_out_of_time()) return;
    std::optional<Search> before = saves() ? std::optional(search) : std::nullopt;
    bool stopped = false;
    coach_.train(search, timekeeper_, [&] {
      stopped = is_stopping();
      return stopped || is_out_of_time();
    });
    if (stopped && before) search = std::move(*before);
  }

  template <class Work>
  void for_each_running(Work work) {
    std::vector<Search*> due;
    for (Search& search : searches_) {
      if (is_running(search)) due.push_back(&search);
    }
    if (!deals_starts_) {
      for (Search* search : due) work(*search);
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
      const TrainingOptions& options = recipe_.options;
      Search search{{.start = static_cast<std::int64_t>(start),
                     .pace = recipe_.first_pace,
                     .caution = options.iterations || options.start ? bold_prior : cautious_prior}};
      const Network network = first_network(recipe_, records_, start);
      search.restart(network, network, {});
      searches_.push_back(std::move(search));
    }
    enter_stage();
    // However short the time, there is one network whose error is known.
    agree(run_.comm(), [this] { coach_.admit(searches_.front()); });
  }

  void enter_stage() {
    coach_.enter(stages_[stage_]);
    timekeeper_.enter(stages_[stage_]);
    for (Search& search : searches_) search.progress.outcome = Search::waiting;
  }

  void rank_searches() {
    if (stages_[stage_].is_probe) judge_probe(searches_);
    std::ranges::stable_sort(searches_, {},
                             [](const Search& search) { return search.progress.best.pooled; });
  }

  void next_stage() {
    rank_searches();
    searches_.resize(std::min(searches_.size(), stages_[++stage_].starts));
    enter_stage();
  }

  void report_round() {
    const Search& best = *std::ranges::min_element(
        searches_, {}, [](const Search& search) { return search.progress.best.pooled; });
    std::int64_t iterations = 0;
    for (const Search& search : searches_)
      iterations = std::max(iterations, search.progress.iterations);
    run_.count_round();
    run_.record({{"loss", best.progress.best.fit}, {"held_out", best.progress.best.held_out}});
    const double done =
        static_cast<double>(iterations) / static_cast<double>(stages_[stage_].iterations);
    run_.progress((static_cast<double>(stage_) + done) / static_cast<double>(stages_.size()));
  }

  void save(CheckpointWriter& out) const {
    out.put("learn.stage", static_cast<std::uint64_t>(stage_));
    out.put("learn.starts", static_cast<std::uint64_t>(searches_.size()));
    for (std::size_t i = 0; i < searches_.size(); ++i) searches_[i].save(out, i);
  }

  void load(const CheckpointReader& in) {
    stage_ = in.get<std::uint64_t>("learn.stage");
    for (std::size_t i = 0; i < in.get<std::uint64_t>("learn.starts"); ++i) {
      searches_.push_back(Search::load(in, i, recipe_.layout));
    }
    coach_.enter(stages_.at(stage_));
    timekeeper_.enter(stages_[stage_]);
  }

  const Recipe& recipe_;
  std::span<const Record> records_;
  std::vector<Stage> stages_;
  Run& run_;
  bool deals_starts_;
  MPI_Comm team_;  ///< The ranks that work on a start together.
  Coach coach_;
  Timekeeper timekeeper_;
  std::size_t stage_ = 0;
  std::vector<Search> searches_;
};

}  // namespace

std::optional<Model> train(const Series& series, const TrainingOptions& options, Run& run) {
  const double connections =
      static_cast<double>(options.neurons.value_or(0)) * static_cast<double>(options.fan_in);
  require_memory(run.comm(), {.per_rank = connections * least_bytes_per_connection}, "the network");
  const Recipe recipe = make_recipe(series, options);
  std::vector<Record> records = sample_all(recipe.frame, series);
  for (std::size_t r = 0; r < records.size(); ++r) {
    records[r].initial_state = r % recipe.layout.initial_states;
  }
  const std::vector<Stage> stages = plan_stages(recipe, total_steps(records));
  describe_recipe(recipe, series.trials(), stages.front().starts, run);
  if (!run.admit(memory_need(recipe, records, stages.front().starts, run))) return std::nullopt;
  if (options.check_gradient) check_first_gradient(recipe, records, run);

  Tournament tournament(recipe, records, stages, run);
  {
    const auto phase = run.phase("train");
    tournament.play();
  }
  const auto phase = run.phase("assess");
  Model model = tournament.make_model();
  report_prediction(series, predict(run.comm(), model, series), 0, run);
  return model;
}

}  // namespace fovea::learning
