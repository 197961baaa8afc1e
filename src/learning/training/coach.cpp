#include "learning/training/coach.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "learning/training/forcing.hpp"
#include "learning/training/prior.hpp"

namespace fovea::learning {
namespace {

constexpr double work_per_round = 1e10;  // For one start: about half a second.
constexpr double rounds_of_patience = 3;
constexpr double real_gain = 0.005;
constexpr std::size_t typical_state_count = 24;
constexpr std::size_t typical_states_of_large_nets = 6;

}  // namespace

Coach::Coach(MPI_Comm comm, const Recipe& recipe, std::span<const Record> records)
    : comm_(comm),
      recipe_(recipe),
      records_(records),
      evaluator_(comm, recipe.layout, recipe.frame.scheme, recipe.evaluator) {}

Cost Coach::cost() const {
  Cost cost = evaluator_.cost();
  if (forced_evaluator_) {
    cost.evaluations += forced_evaluator_->cost().evaluations;
    cost.updates += forced_evaluator_->cost().updates;
  }
  return cost;
}

void Coach::enter(const Stage& stage) {
  stage_ = stage;
  pieces_ = choose_pieces(records_, stage.steps);
  if (stage.forcing > 0 && !forced_evaluator_) {
    forced_evaluator_.emplace(comm_, Forcing::widened(recipe_.layout), recipe_.frame.scheme,
                              recipe_.evaluator);
  }
  double steps = 1;
  for (const Piece& piece : pieces_) steps += static_cast<double>(piece.steps);
  // A first-order round begins with a spare evaluation, so it should not be very short.
  const double shortest = recipe_.optimizer == Optimizer::levenberg_marquardt ? 1 : 4;
  round_length_ = static_cast<std::int64_t>(
      std::clamp(work_per_round / (steps * work_per_step(recipe_)), shortest,
                 static_cast<double>(recipe_.patience) / rounds_of_patience));
}

std::vector<Record> Coach::lesson(const Search& search) const {
  // The golden ratio spreads the held-out parts evenly over any number of starts.
  const double phase = std::numbers::phi * static_cast<double>(search.progress.start);
  return cut_pieces(records_, pieces_, recipe_.layout, recipe_.frame.scheme.stages(),
                    {recipe_.hold_out, phase});
}

void Coach::admit(Search& search) {
  const Network whole = search.best_whole();
  search.restart(whole, start_pieces(evaluator_, records_, pieces_, whole),
                 origins_of(records_, pieces_));
  Search::Progress& progress = search.progress;
  progress = {.start = progress.start,
              .evaluations = progress.evaluations,
              .slowed_at = progress.slowed_at,
              .pace = std::min(progress.pace, recipe_.first_pace),
              .noise = progress.noise,
              .caution = stage_.is_probe ? bold_prior : progress.caution};
  if (stage_.iterations == 0) progress.outcome = Search::exhausted;
  if (stage_.forcing > 0) return;
  const std::vector<Record> records = lesson(search);
  progress.best = Objective(evaluator_, records, {}).value(search.network);
  progress.admitted = progress.best;
  search.fallback = stage_.is_probe ? search.best : std::vector<double>();
}

bool Coach::optimize(Objective& objective, Network& network, Search& search,
                     const Observer& observe) const {
  constexpr std::array optimizer_table{levenberg_marquardt, lbfgs, adam, descend};
  OptimizerState state{search.progress.pace, std::move(search.memory)};
  const auto iterate = optimizer_table.at(static_cast<std::size_t>(recipe_.optimizer));
  Search::Progress& progress = search.progress;
  const bool going =
      iterate(objective, network, state, [&](const Network& at, const Assessment& as) {
        if (state.pace < progress.pace) progress.slowed_at = progress.iterations + 1;
        progress.pace = state.pace;
        return observe(at, as);
      });
  search.memory = std::move(state.memory);
  return going;
}

void Coach::note_iteration(Search& search, const Network& network,
                           const Assessment& assessment) const {
  Search::Progress& progress = search.progress;
  ++progress.iterations;
  ++progress.stale;
  if (assessment.pooled < progress.best.pooled) {
    progress.best = assessment;
    search.best = network.parameters;
  }
  if (assessment.pooled < (1 - real_gain) * progress.last_gain) {
    progress.last_gain = assessment.pooled;
    progress.stale = 0;
  }
  const double tolerance = recipe_.options.tolerance;
  if (assessment.pooled < tolerance * tolerance ||
      progress.stale >= static_cast<std::int64_t>(recipe_.patience)) {
    progress.outcome = Search::settled;
  } else if (progress.iterations >= static_cast<std::int64_t>(stage_.iterations)) {
    progress.outcome = Search::exhausted;
  }
}

void Coach::train(Search& search, Timekeeper& timekeeper, const std::function<bool()>& must_pause) {
  if (search.progress.outcome == Search::waiting) admit(search);
  if (search.progress.outcome != Search::running || must_pause()) return;
  std::vector<Record> records = lesson(search);
  Prior prior = make_prior(recipe_, evaluator_, records, search);
  std::optional<Forcing> forcing;
  if (stage_.forcing > 0) {
    forcing.emplace(search.network, stage_.forcing);
    prior = forcing->apply(prior);
    for (Record& record : records) record = forcing->apply(record, recipe_.frame.scheme);
  }
  Objective objective(forcing ? *forced_evaluator_ : evaluator_, records, std::move(prior));
  Network network = forcing ? forcing->apply(search.network) : search.network;

  Search::Progress& progress = search.progress;
  const std::int64_t last = progress.iterations + round_length_;
  const std::int64_t evaluations = cost().evaluations;
  timekeeper.begin_iteration();
  const bool going =
      optimize(objective, network, search, [&](const Network& at, const Assessment& as) {
        timekeeper.lap();
        forcing ? note_iteration(search, forcing->remove(at), as) : note_iteration(search, at, as);
        return progress.outcome == Search::running && progress.iterations < last && !must_pause();
      });
  if (!going) progress.outcome = Search::settled;
  progress.evaluations += cost().evaluations - evaluations;
  search.network = forcing ? forcing->remove(network) : std::move(network);
}

Member Coach::graduate(const Search& search) {
  Member member{
      search.best_whole(), {}, std::max(search.progress.noise, search.progress.best.pooled)};
  Network& network = member.network;

  // Evenly spread over the data, and the initial states of some records, which may be extremes.
  const std::size_t wanted = network.layout.neurons > most_neurons_forward
                                 ? typical_states_of_large_nets
                                 : typical_state_count;
  const std::size_t visited = std::min(records_.size(), wanted / 2);
  for (std::size_t v = 0; v < visited; ++v) {
    const Record& record = records_[v * records_.size() / visited];
    std::vector<std::size_t> points;
    for (std::size_t p = 0; p < wanted / visited; ++p) {
      const double place = p == 0 ? 0 : std::numbers::phi * static_cast<double>(v * wanted + p);
      points.push_back(static_cast<std::size_t>((place - std::floor(place)) *
                                                static_cast<double>(record.steps.size() + 1)));
    }
    std::ranges::sort(points);
    const std::vector<double> states = evaluator_.simulate(network, record, points).states;
    member.typical_states.insert(member.typical_states.end(), states.begin(), states.end());
  }
  network.reset_initial_states(1);
  return member;
}

}  // namespace fovea::learning
