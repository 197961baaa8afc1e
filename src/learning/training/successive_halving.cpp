#include "learning/training/successive_halving.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/training/forcing.hpp"
#include "learning/training/prior.hpp"
#include "learning/training/starts.hpp"

namespace fovea::learning {
namespace {

/// A network joins the model if its mean square error is at most this multiple of the best.
constexpr double worst_member = 2;
/// Up to so many also join if chance could explain their higher error.
constexpr std::size_t enough_members = 6;

TrainingSetup split_if_large(TrainingSetup setup, std::size_t records, std::size_t starts,
                             MPI_Comm comm) {
  if (parallelism_of(setup, records, starts, comm) == Parallelism::parts)
    setup.layout = own_part(comm, setup.layout, setup.evaluator.window);
  return setup;
}

bool is_running(const Candidate& candidate) {
  return candidate.progress.outcome == Candidate::running ||
         candidate.progress.outcome == Candidate::waiting;
}

}  // namespace

SuccessiveHalving::SuccessiveHalving(std::string name, TrainingSetup setup,
                                     std::span<const Record> records,
                                     std::vector<TrainingStage> stages, Run& run)
    : name_(std::move(name)),
      setup_(split_if_large(std::move(setup), records.size(), stages.front().starts, run.comm())),
      records_(records),
      stages_(std::move(stages)),
      run_(run),
      shares_starts_(parallelism_of(setup_, records.size(), stages_.front().starts, run.comm()) ==
                     Parallelism::starts),
      team_(shares_starts_ ? MPI_COMM_SELF : run.comm()),
      trainer_(team_, setup_, records),
      budget_(run) {}

bool SuccessiveHalving::run(const Run::Save& save_all) {
  budget_.calibrate(trainer_.evaluator(), setup_, records_, stages_.back().starts);
  const CheckpointReader* saved = run_.resumed();
  saved != nullptr && saved->has(name_ + ".stage") ? load(*saved) : begin();
  bool finished = false;
  while (!finished && run_.safe_point(save_all)) {
    if (std::ranges::any_of(candidates_, is_running)) {
      take_turns();
      report_round();
    } else if (stage_ + 1 < stages_.size()) {
      next_stage();
    } else {
      finished = true;
    }
  }
  rank_candidates();
  run_.count_updates(trainer_.cost().updates);
  return finished;
}

std::span<const Candidate> SuccessiveHalving::leaders() const {
  const Candidate& best = candidates_.front();
  const auto within = [&](double factor) {
    return static_cast<std::size_t>(
        std::ranges::count_if(candidates_, [&](const Candidate& candidate) {
          return !(candidate.progress.best.pooled > factor * best.progress.best.pooled);
        }));
  };
  double chance = setup_.adapts_prior ? explained_gain(best) : 0;
  // Held-out parts of a periodic series are fitted elsewhere, so a lone leader may have it by
  // heart.
  if (setup_.is_periodic && within(chance) < enough_members / 2) chance *= chance;
  // The last digit of the gain depends on the processor.
  const std::size_t doubtful = all_min(run_.comm(), within(chance));
  return std::span(candidates_)
      .first(std::max(within(worst_member), std::min(doubtful, enough_members)));
}

Ensemble SuccessiveHalving::make_ensemble() {
  Ensemble ensemble{setup_.scaling};
  for (const Candidate& candidate : candidates_) ensemble.finalists.push_back(candidate.progress);
  const std::size_t count =
      std::min({leaders().size(), setup_.members, stages_.back().starts, budget_.members()});
  std::vector<HeldOutRun> runs;
  for (const Candidate& candidate : leaders().first(count)) {
    auto [member, held_out_run] = trainer_.finish(candidate);
    // Ranks that have trained apart may differ in their processors, but must take the same turns.
    broadcast(run_.comm(), held_out_run.outputs);
    if (!all_finite(held_out_run.outputs) || !std::isfinite(member.noise)) continue;
    for (auto* states : {&member.typical_states, &member.lowest_state, &member.highest_state})
      broadcast(run_.comm(), *states);
    ensemble.model.members.push_back(std::move(member));
    runs.push_back(std::move(held_out_run));
    ensemble.chosen.push_back(candidate.progress);
  }
  ensemble.model.calibration = calibrate(records_, runs, setup_.layout.outputs);
  return ensemble;
}

bool SuccessiveHalving::is_stopping() const {
  return saves() && any_rank(team_, run_.is_stopping());
}

bool SuccessiveHalving::is_out_of_time() const {
  return run_.has_time_limit() && any_rank(team_, run_.seconds_left() <= 0);
}

/// Starts do not affect each other within a stage, so one that sits a round out loses nothing.
/// A turn that a stop request cuts short is undone, for a resumed run to go on bit for bit.
void SuccessiveHalving::take_turn(Candidate& candidate) {
  if (is_stopping() || is_out_of_time()) return;
  std::optional<Candidate> before = saves() ? std::optional(candidate) : std::nullopt;
  bool stopped = false;
  trainer_.train(candidate, budget_, [&] {
    stopped = is_stopping();
    return stopped || is_out_of_time();
  });
  if (stopped && before) candidate = std::move(*before);
}

void SuccessiveHalving::take_turns() {
  std::vector<Candidate*> due;
  for (Candidate& candidate : candidates_) {
    if (is_running(candidate)) due.push_back(&candidate);
  }
  if (!shares_starts_) {
    for (Candidate* candidate : due) take_turn(*candidate);
    return;
  }
  const std::size_t ranks = size_of(run_.comm());
  agree(run_.comm(), [&] {
    for (std::size_t i = rank_of(run_.comm()); i < due.size(); i += ranks) take_turn(*due[i]);
  });
  for (std::size_t i = 0; i < due.size(); ++i)
    due[i]->share(run_.comm(), static_cast<int>(i % ranks));
}

void SuccessiveHalving::begin() {
  for (std::size_t start = 0; start < stages_.front().starts; ++start) {
    Candidate candidate{{.start = static_cast<std::int64_t>(start),
                         .rate_or_damping = setup_.first_rate_or_damping,
                         .prior_factor = setup_.first_prior_factor}};
    Network network = first_network(setup_, records_, start);
    broadcast(run_.comm(), network.parameters);  // The last digits depend on the processor.
    network = cut_to(setup_.layout, std::move(network));
    candidate.restart(network, network, {});
    candidates_.push_back(std::move(candidate));
  }
  enter_stage();
  // However short the time, there is one network whose error is known.
  agree(run_.comm(), [this] { trainer_.admit(candidates_.front()); });
  if (shares_starts_) candidates_.front().share(run_.comm(), 0);
}

void SuccessiveHalving::enter_stage() {
  trainer_.enter(stages_[stage_]);
  budget_.enter(stages_[stage_]);
  for (Candidate& candidate : candidates_) candidate.progress.outcome = Candidate::waiting;
}

void SuccessiveHalving::rank_candidates() {
  if (stages_[stage_].is_probe) judge_probe(candidates_);
  std::ranges::stable_sort(
      candidates_, {}, [](const Candidate& candidate) { return candidate.progress.best.pooled; });
}

void SuccessiveHalving::next_stage() {
  rank_candidates();
  const TrainingStage& stage = stages_[++stage_];
  if (stage.is_probe) {
    // It is too early to compare given starts with random ones, so they take the places in turn.
    std::array<std::size_t, 2> ahead{};
    std::map<std::int64_t, std::size_t> places;
    for (const Candidate& candidate : candidates_) {
      const std::int64_t start = candidate.progress.start;
      places[start] = ahead.at(start < std::ssize(setup_.firsts) ? 0 : 1)++;
    }
    std::ranges::stable_sort(candidates_, {},
                             [&](const Candidate& one) { return places[one.progress.start]; });
  }
  candidates_.resize(
      std::min({candidates_.size(), stage.starts, std::max(stage.least_starts, leaders().size())}));
  enter_stage();
}

void SuccessiveHalving::report_round() {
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

/// Null unless the ranks of a team share the optimiser's memory.
std::unique_ptr<ParameterSplit> SuccessiveHalving::split_of(const Candidate& candidate) const {
  if (setup_.optimizer != Optimizer::lbfgs || size_of(team_) == 1) return nullptr;
  const Layout& layout = candidate.network.layout;
  return std::make_unique<ParameterSplit>(
      team_, stages_[stage_].forcing > 0 ? Forcing::widened(layout) : layout);
}

void SuccessiveHalving::save(CheckpointWriter& out) const {
  out.put(name_ + ".stage", static_cast<std::uint64_t>(stage_));
  out.put(name_ + ".starts", static_cast<std::uint64_t>(candidates_.size()));
  for (std::size_t i = 0; i < candidates_.size(); ++i) {
    candidates_[i].save(out, team_, fmt::format("{}.search.{}", name_, i),
                        split_of(candidates_[i]).get());
  }
}

void SuccessiveHalving::load(const CheckpointReader& in) {
  stage_ = in.get<std::uint64_t>(name_ + ".stage");
  trainer_.enter(stages_.at(stage_));
  budget_.enter(stages_[stage_]);
  for (std::size_t i = 0; i < in.get<std::uint64_t>(name_ + ".starts"); ++i) {
    const std::string name = fmt::format("{}.search.{}", name_, i);
    Candidate& candidate = candidates_.emplace_back(Candidate::load(in, name, setup_.layout));
    candidate.load_memory(in, name, split_of(candidate).get());
    // An earlier release may have cut the data otherwise for this stage.
    if (!trainer_.has_pieces_of(candidate)) candidate.progress.outcome = Candidate::waiting;
  }
}

}  // namespace fovea::learning
