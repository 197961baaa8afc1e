#include "energy/spins/schedule.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

namespace fovea::spins {
namespace {

constexpr std::array lane_entrants{Attempt{Annealing::thermal, 0}, Attempt{Annealing::thermal, 0.2},
                                   Attempt{Annealing::thermal, 0.45}, Attempt{Annealing::inertial}};

// At normal effort each replica gets this much work, counted in couplings, but within these
// numbers of sweeps.
constexpr double normal_work = 1.5e9;
constexpr double fewest_sweeps = 256;
constexpr double most_sweeps = 6000;
constexpr double most_sweeps_per_spin = 64;
constexpr double effort_factor = 8;

constexpr double finishing_sweeps = 64;  // about what quenching and merging cost
constexpr double shortest_attempt = 2;   // in finishes
constexpr int most_attempts = 4;
constexpr double counted_rounds = 4;
constexpr double first_order_rounds = 16;
constexpr double timed_rounds = 12;
constexpr double race_scale = 0.25;
constexpr double longest_timed_round = 0.4;  // of the time left, so that the last ones are short
constexpr double shortest_timed_round = 1e-3;
constexpr double first_round_to_target = 0.1;  // seconds; each round doubles it
constexpr int batches_per_second_choice = 5;
constexpr double warm_depth = 0.45;
constexpr double shortening = 0.5;
constexpr double lengthening = 1.25;
constexpr double smallest_scale = 1e-4;

// Reheats begin at these shares of the way from the winner's first temperature to the last.
constexpr double shallowest_reheat = 0.05;
constexpr double reheat_spacing = 0.1;
constexpr int reheat_depths = 4;

double factor_of(Effort effort) {
  if (effort == Effort::normal) return 1;
  return effort == Effort::high ? effort_factor : 1 / effort_factor;
}

Attempt reheat_of(const Attempt& fresh, int variant) {
  const double depth = shallowest_reheat + reheat_spacing * (variant % reheat_depths);
  return {Annealing::thermal, fresh.start + depth * (1 - fresh.start), true, 0, fresh.specialist};
}

}  // namespace

Schedule::Schedule(const IsingModel& model, const RelaxOptions& options, const Portfolio& portfolio,
                   int workers, const Run& run)
    : records(1 + portfolio.specialists.size(), std::numeric_limits<double>::infinity()),
      run_(run),
      annealing_(options.annealing),
      replicated_(portfolio.replicated),
      warm_(portfolio.warm),
      has_target_(options.target.has_value()),
      workers_(workers),
      batches_(replicated_ ? std::max(1, (options.replicas + lane_count - 1) / lane_count) : 1) {
  if (replicated_ && portfolio.lanes) entrants_.assign(lane_entrants.begin(), lane_entrants.end());
  for (int k = 0; k < std::ssize(portfolio.specialists); ++k)
    entrants_.push_back({.specialist = k});
  if (replicated_ && warm_)
    entrants_.push_back({Annealing::thermal, warm_depth, true, 0, entrants_.back().specialist});
  const double spins = model.rows().total();
  const double work = portfolio.lanes ? model.sweep_work() : model.stage_work();
  const double most = std::clamp(most_sweeps_per_spin * spins, fewest_sweeps, most_sweeps);
  const double normal = std::clamp(normal_work / std::max(work, 1.0), fewest_sweeps, most);
  sweeps_ =
      options.sweeps ? static_cast<double>(*options.sweeps) : normal * factor_of(options.effort);
  if (!replicated_ && spins > most_replicated_variables) return;
  if (run.has_time_limit()) {
    rounds_ = timed_rounds;
  } else {
    const double wanted =
        annealing_ == Annealing::first_order ? first_order_rounds : counted_rounds;
    rounds_ = std::clamp(std::floor(sweeps_ / (shortest_attempt * finishing_sweeps)), 1.0, wanted);
  }
}

bool Schedule::is_over() const { return !run_.has_time_limit() && memory.spent >= sweeps_; }

int Schedule::batches() const {
  if (is_race()) return static_cast<int>(entrants_.size());
  return run_.has_time_limit() ? workers_ : batches_;
}

double Schedule::round_sweeps() const {
  const double full = std::ceil(sweeps_ / rounds_);
  if (is_race()) return std::ceil(race_scale * full);
  const double wanted = std::min(memory.scale * full, sweeps_ - memory.spent);
  return std::ceil(std::max(wanted, std::min(full, shortest_attempt * finishing_sweeps)));
}

double Schedule::batch_seconds(double finishing) const {
  const double left = run_.seconds_left();
  const int in_turn = (batches() + workers_ - 1) / workers_;
  const double usual = std::max({memory.scale * run_.options().time_limit / rounds_,
                                 (1 + shortest_attempt) * finishing, shortest_timed_round});
  if (rounds_ == 1) return left / in_turn;
  const double soon = has_target_ ? first_round_to_target * std::exp2(memory.round) : usual;
  return std::min({usual, soon, longest_timed_round * left}) / in_turn;
}

// Of equals, the later specialist is the quicker.
std::vector<int> Schedule::ranking() const {
  std::vector<int> ways;
  const bool lanes = entrants_.empty() || entrants_.front().specialist == in_lanes;
  for (auto way = static_cast<int>(records.size()) - 2; way >= (lanes ? in_lanes : 0); --way)
    ways.push_back(way);
  std::ranges::stable_sort(ways, {}, [this](int way) { return records[way + 1]; });
  return ways;
}

Attempt Schedule::first_attempt(int batch) const {
  if (annealing_ == Annealing::inertial || annealing_ == Annealing::first_order)
    return {annealing_};
  if (!replicated_) return {Annealing::thermal, warm_ ? warm_depth : 0, warm_};
  const std::vector<int> ways = ranking();
  const bool second =
      ways.size() > 1 && (memory.round * batches() + batch) % batches_per_second_choice == 3;
  const int way = ways[second ? 1 : 0];
  Attempt attempt = way == in_lanes ? lane_entrants[memory.winner] : Attempt{.specialist = way};
  if (is_race()) attempt = entrants_[batch];
  if (annealing_ == Annealing::thermal) attempt.annealing = annealing_;
  return attempt;
}

std::vector<Attempt> Schedule::attempts(int batch, double finishing) const {
  const bool timed = run_.has_time_limit();
  const double length = timed ? batch_seconds(finishing) : round_sweeps();
  const Attempt fresh = first_attempt(batch);
  std::vector<Attempt> attempts{fresh};
  if (replicated_ && !is_race() && annealing_ != Annealing::inertial) {
    const int variant = memory.round / 2 + batch;
    if (!is_fresh()) attempts.front() = reheat_of(fresh, variant);
    const double room = length / (shortest_attempt * (timed ? finishing : finishing_sweeps));
    while (std::ssize(attempts) < most_attempts &&
           static_cast<double>(attempts.size() + 1) <= room) {
      attempts.push_back(reheat_of(fresh, variant + static_cast<int>(attempts.size())));
    }
  }
  // A fresh attempt is as long as the reheats after it.
  const auto count = static_cast<double>(attempts.size());
  const double annealing = timed ? std::max(length - count * finishing, length / 2) : length;
  const double first_share = attempts.front().reheats || count == 1 ? 1 / count : 0.5;
  for (Attempt& attempt : attempts)
    attempt.length = annealing * (1 - first_share) / std::max(count - 1, 1.0);
  attempts.front().length = annealing * first_share;
  return attempts;
}

void Schedule::next_round(std::span<const BatchResult> results, double best_before) {
  // Shorter rounds mean more of them, whose quenches and merges count against the budget.
  const double finishes =
      std::min(most_attempts * finishing_sweeps, round_sweeps() / shortest_attempt);
  memory.spent += round_sweeps() + (1 - memory.scale) * finishes;
  std::vector<double> updated = records;
  for (const BatchResult& result : results) {
    const Attempt first = first_attempt(result.batch);
    double& record = updated[first.specialist + 1];
    if (is_fresh() && !first.reheats) record = std::min(record, result.first_energy);
  }
  records = std::move(updated);
  if (is_race() && entrants_.front().specialist == in_lanes) {
    const auto in_the_race = results.first(std::min(results.size(), lane_entrants.size()));
    memory.winner = std::ranges::min(in_the_race, {}, &BatchResult::mean_energy).batch;
  } else if (replicated_ && memory.round % 2 != 0) {
    for (const BatchResult& result : results) {
      const bool again = std::abs(result.energy - best_before) <= 1e-12 * std::abs(best_before);
      memory.scale =
          std::clamp(memory.scale * (again ? shortening : lengthening), smallest_scale, 1.0);
    }
  }
  ++memory.round;
}

double Schedule::progress(double share) const {
  if (run_.has_time_limit()) return run_.elapsed() / run_.options().time_limit;
  return std::min(1.0, (memory.spent + share * round_sweeps()) / sweeps_);
}

}  // namespace fovea::spins
