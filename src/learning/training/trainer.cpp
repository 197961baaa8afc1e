#include "learning/training/trainer.hpp"
#include "core/random.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <numeric>

#include "learning/training/forcing.hpp"
#include "learning/training/prior.hpp"
#include "learning/training/starts.hpp"

namespace fovea::learning {
namespace {

constexpr double work_per_round = 1e10;  // For one start: about half a second.
constexpr double rounds_of_patience = 3;
constexpr std::size_t polish_patience_divisor = 6;
/// Data that have earned the weak prior are fitted closely, and the way there has long plateaus.
/// A periodic series would only be learned by heart.
constexpr std::size_t plateau_patience = 3;

constexpr double anchor_amplitude = 2;
constexpr double anchor_variance = 0.1;  // How far the first answer is trusted, in scaled units.
constexpr std::size_t steps_per_anchor_step = 4;
constexpr std::size_t typical_state_count = 24;
constexpr std::size_t typical_states_of_large_nets = 6;

/// A finely sampled series is decimated before it is cut: in pieces that last only a few time
/// constants, their free initial states would hide any drift. The steps must still resolve the
/// outputs, and the fastest neuron of the starts.
std::size_t longest_stride(const TrainingSetup& setup) {
  constexpr double longest_merged_step = 0.05;
  double step = setup.options.scaled.value_or(setup.options.form == Form::practical)
                    ? longest_merged_step
                    : 0;
  const auto resolve = [&](const Network& first) {
    step = std::min(step, 1 / std::ranges::max(first.get(Group::decays)));
  };
  for (const Network& first : setup.firsts) resolve(first);
  if (setup.start) {
    for (const Member& member : setup.start->members) resolve(member.network);
  }
  const Timing& timing = setup.scaling.timing;
  return static_cast<std::size_t>(std::max(1.0, step * timing.unit / timing.longest_step));
}

/// A prior of fading memory: the record once more, from a random state. Without it a network can
/// replay a periodic series as an oscillation of its own, which fits even the held-out data but
/// which only the exact initial state keeps in step. Its loss is made a fixed multiple of the
/// fitted one. So the fit and the forgetting trade by ratios, and a system that really is slow
/// keeps its memory.
Record displaced(Evaluator& evaluator, Record record, const Candidate& candidate) {
  constexpr double largest_displacement = 0.5;
  constexpr double free_share = 0.05;  // Of the record, in which to rejoin the data.
  constexpr double relative_loss = 20;
  constexpr double largest_weight = 0.05;
  const auto free_cells =
      static_cast<std::size_t>(free_share * static_cast<double>(record.weights.size()));
  std::fill_n(record.weights.begin(), free_cells, 0.0);
  record.held_out.clear();
  record.is_prior = true;
  Random random(keyed_bits(candidate.progress.start, candidate.progress.evaluations));
  record.displacement.resize(candidate.network.layout.neurons);
  for (double& each : record.displacement)
    each = random.uniform(-largest_displacement, largest_displacement);
  const double wanted = relative_loss * candidate.progress.best.pooled / 2 *
                        std::reduce(record.weights.begin(), record.weights.end());
  const double loss = evaluator.loss(candidate.network, {&record, 1}).fit;
  const double weight = loss > 0 ? std::min(largest_weight, wanted / loss) : 0;
  for (double& each : record.weights) each *= weight;
  return record;
}

/// Where in a record to keep the state, for about `wanted` in all records: evenly spread over the
/// data, and the initial states of some records, which may be extremes.
std::vector<std::size_t> typical_points(std::span<const Record> records, std::size_t record,
                                        std::size_t wanted) {
  const std::size_t visited = std::min(records.size(), wanted / 2);
  if (record * visited % records.size() >= visited) return {};
  std::vector<std::size_t> points;
  for (std::size_t p = 0; p < wanted / visited; ++p) {
    const double place = p == 0 ? 0 : std::numbers::phi * static_cast<double>(record * wanted + p);
    points.push_back(static_cast<std::size_t>(
        (place - std::floor(place)) * static_cast<double>(records[record].steps.size() + 1)));
  }
  std::ranges::sort(points);
  return points;
}

}  // namespace

Trainer::Trainer(MPI_Comm comm, const TrainingSetup& setup, std::span<const Record> records)
    : comm_(comm),
      setup_(setup),
      records_(records),
      evaluator_(comm, setup.layout, setup.scaling.scheme, setup.evaluator) {}

Cost Trainer::cost() const {
  Cost cost = evaluator_.cost();
  if (forced_evaluator_) {
    cost.evaluations += forced_evaluator_->cost().evaluations;
    cost.updates += forced_evaluator_->cost().updates;
  }
  return cost;
}

void Trainer::enter(const TrainingStage& stage) {
  stage_ = stage;
  // The displaced copy of a record may double the steps.
  const std::size_t total = total_steps(records_);
  stride_ = total > stage.steps ? std::min(longest_stride(setup_), 1 + 2 * total / stage.steps) : 1;
  pieces_ = choose_pieces(records_, stride_ * stage.steps);
  if (stage.forcing > 0 && !forced_evaluator_) {
    forced_evaluator_.emplace(comm_, Forcing::widened(setup_.layout), setup_.scaling.scheme,
                              setup_.evaluator);
  }
  double steps = 1;
  for (const Piece& piece : pieces_)
    steps += static_cast<double>(piece.steps) / static_cast<double>(stride_);
  // A first-order round begins with a spare evaluation, so it should not be very short.
  const double shortest = setup_.optimizer == Optimizer::levenberg_marquardt ? 1 : 4;
  round_length_ = static_cast<std::int64_t>(
      std::clamp(work_per_round / (steps * work_per_step(setup_)), shortest,
                 static_cast<double>(setup_.patience) / rounds_of_patience));
}

HoldOut Trainer::hold_out_of(const Candidate& candidate) const {
  // The golden ratio spreads the held-out parts evenly over any number of starts.
  return {setup_.hold_out, std::numbers::phi * static_cast<double>(candidate.progress.start)};
}

std::vector<Record> Trainer::training_records(const Candidate& candidate) const {
  std::vector<Record> parts = cut_pieces(records_, pieces_, setup_.layout,
                                         setup_.scaling.scheme.stages(), hold_out_of(candidate));
  if (stride_ > 1) {
    for (Record& part : parts)
      part = decimated(part, stride_, setup_.layout, setup_.scaling.scheme);
  }
  return parts;
}

/// The data say nothing of larger inputs, and there a wide network is free to do anything, even to
/// oscillate by itself. These records expect it to stay near its first answer. As in a Gaussian
/// prior, their weight is the variance of the errors over the variance that is allowed.
void Trainer::add_anchors(const Candidate& candidate, std::vector<Record>& records) {
  const Network first = first_network(setup_, records_, candidate.progress.start);
  const std::size_t wanted = total_steps(records) / steps_per_anchor_step;
  for (std::size_t p = 0, steps = 0; p < pieces_.size() && steps < wanted; ++p) {
    if (pieces_[p].first > 0) continue;
    Record anchor = records[p];
    for (double& input : anchor.inputs) input *= anchor_amplitude;
    anchor.initial_state = records_[pieces_[p].record].initial_state;
    anchor.targets = evaluator_.simulate(first, anchor).outputs;
    anchor.initial_state = pieces_[p].state;
    std::ranges::fill(anchor.weights,
                      std::min(1.0, candidate.progress.best.pooled / anchor_variance));
    anchor.held_out.clear();
    anchor.is_prior = true;
    steps += anchor.steps.size();
    if (all_finite(anchor.targets)) records.push_back(std::move(anchor));
  }
}

void Trainer::admit(Candidate& candidate) {
  Network whole = candidate.best_whole();
  const Prior bounds{.learned = learned_mask(setup_, whole.layout), .stable = setup_.stable};
  Objective(evaluator_, {}, bounds).project(whole);
  candidate.restart(whole, start_pieces(evaluator_, records_, pieces_, whole),
                    origins_of(records_, pieces_));
  Candidate::Progress& progress = candidate.progress;
  progress = {.start = progress.start,
              .evaluations = progress.evaluations,
              .slowed_at = progress.slowed_at,
              .rate_or_damping = std::min(progress.rate_or_damping, setup_.first_rate_or_damping),
              .noise = progress.noise,
              .prior_factor = stage_.is_probe ? weak_prior : progress.prior_factor};
  if (stage_.iterations == 0) progress.outcome = Candidate::exhausted;
  if (stage_.forcing > 0) return;
  const std::vector<Record> records = training_records(candidate);
  progress.best =
      Objective(evaluator_, records, {.stable = setup_.stable}).value(candidate.network);
  progress.admitted = progress.best;
  candidate.fallback = stage_.is_probe ? candidate.best : std::vector<double>();
}

bool Trainer::optimize(Objective& objective, Network& network, Candidate& candidate,
                       const Observer& observe) const {
  constexpr std::array optimizer_table{levenberg_marquardt, lbfgs, adam, descend};
  OptimizerState state{candidate.progress.rate_or_damping, std::move(candidate.memory)};
  const auto iterate = optimizer_table.at(static_cast<std::size_t>(setup_.optimizer));
  Candidate::Progress& progress = candidate.progress;
  const bool going =
      iterate(objective, network, state, [&](const Network& at, const Assessment& as) {
        if (state.rate_or_damping < progress.rate_or_damping)
          progress.slowed_at = progress.iterations + 1;
        progress.rate_or_damping = state.rate_or_damping;
        return observe(at, as);
      });
  candidate.memory = std::move(state.memory);
  return going;
}

void Trainer::note_iteration(Candidate& candidate, const Network& network,
                             const Assessment& assessment) const {
  Candidate::Progress& progress = candidate.progress;
  ++progress.iterations;
  ++progress.stale;

  if (assessment.pooled < progress.best.pooled) {
    progress.best = assessment;
    candidate.best = network.parameters;
  }
  if (assessment.pooled < (1 - setup_.real_gain) * progress.last_gain) {
    progress.last_gain = assessment.pooled;
    progress.stale = 0;
  }
  std::size_t patience = setup_.patience;
  if (stage_.is_polish) {
    patience /= polish_patience_divisor;
  } else if (progress.prior_factor < setup_.first_prior_factor && !stage_.is_probe &&
             !setup_.is_periodic) {
    patience *= plateau_patience;
  }
  const double tolerance = setup_.options.tolerance;
  if (assessment.pooled < tolerance * tolerance ||
      progress.stale >= static_cast<std::int64_t>(patience)) {
    progress.outcome = Candidate::settled;
  } else if (progress.iterations >= static_cast<std::int64_t>(stage_.iterations)) {
    progress.outcome = Candidate::exhausted;
  }
}

void Trainer::train(Candidate& candidate, TimeBudget& budget,
                    const std::function<bool()>& must_pause) {
  if (candidate.progress.outcome == Candidate::waiting) admit(candidate);
  if (candidate.progress.outcome != Candidate::running || must_pause()) return;
  std::vector<Record> records = training_records(candidate);
  Prior prior = make_prior(setup_, evaluator_, records, candidate);
  if (setup_.is_anchored) add_anchors(candidate, records);
  if (setup_.is_periodic) records.push_back(displaced(evaluator_, records.front(), candidate));
  std::optional<Forcing> forcing;
  if (stage_.forcing > 0) {
    forcing.emplace(candidate.network, stage_.forcing);
    prior = forcing->apply(prior);
    for (Record& record : records) record = forcing->apply(record, setup_.scaling.scheme);
  }
  Objective objective(forcing ? *forced_evaluator_ : evaluator_, records, std::move(prior));
  Network network = forcing ? forcing->apply(candidate.network) : candidate.network;

  Candidate::Progress& progress = candidate.progress;
  const std::int64_t last = progress.iterations + round_length_;
  const std::int64_t evaluations = cost().evaluations;
  budget.begin_iteration();
  const bool going =
      optimize(objective, network, candidate, [&](const Network& at, const Assessment& as) {
        budget.lap();
        forcing ? note_iteration(candidate, forcing->remove(at), as)
                : note_iteration(candidate, at, as);
        return progress.outcome == Candidate::running && progress.iterations < last &&
               !must_pause();
      });
  if (!going) progress.outcome = Candidate::settled;
  progress.evaluations += cost().evaluations - evaluations;
  candidate.network = forcing ? forcing->remove(network) : std::move(network);
}

FinishedMember Trainer::finish(const Candidate& candidate) {
  const Candidate::Progress& progress = candidate.progress;
  FinishedMember result{
      {candidate.best_whole(), {}, std::max(progress.noise, progress.best.pooled)}};
  Member& member = result.member;
  const std::size_t neurons = member.network.layout.neurons;
  member.lowest_state.assign(neurons, HUGE_VAL);
  member.highest_state.assign(neurons, -HUGE_VAL);
  const std::size_t wanted =
      neurons > most_neurons_forward ? typical_states_of_large_nets : typical_state_count;
  for (std::size_t r = 0; r < records_.size(); ++r) {
    const Trajectory run =
        evaluator_.simulate(member.network, records_[r], typical_points(records_, r, wanted));
    member.typical_states.insert(member.typical_states.end(), run.states.begin(), run.states.end());
    for (std::size_t n = 0; n < neurons; ++n) {
      member.lowest_state[n] = std::min(member.lowest_state[n], run.lowest[n]);
      member.highest_state[n] = std::max(member.highest_state[n], run.highest[n]);
    }
    result.run.outputs.insert(result.run.outputs.end(), run.outputs.begin(), run.outputs.end());
    for (std::size_t cell = 0; cell < run.outputs.size(); ++cell) {
      result.run.is_held_out.push_back(
          hold_out_of(candidate).has(records_, r, cell / setup_.layout.outputs));
    }
  }
  Network& network = member.network;
  network.reset_initial_states(1);
  network.parameters = gather_parts(comm_, network.layout, std::move(network.parameters));
  network.layout.part.reset();
  return result;
}

}  // namespace fovea::learning
