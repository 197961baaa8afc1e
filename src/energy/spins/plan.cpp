#include "energy/spins/plan.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "fovea/core/comm.hpp"

namespace fovea::spins {
namespace {

constexpr std::array racers{Leg{Annealing::thermal, 0}, Leg{Annealing::thermal, 0.2},
                            Leg{Annealing::thermal, 0.45}, Leg{Annealing::inertial}};

// At normal effort each replica gets this much work, counted in couplings, but within these
// numbers of sweeps.
constexpr double normal_work = 1.5e9;
constexpr double work_per_spin = 8;
constexpr double fewest_sweeps = 256;
constexpr double most_sweeps = 6000;
constexpr double most_sweeps_per_spin = 64;
constexpr double effort_factor = 8;

constexpr double finishing_sweeps = 64;  // about what quenching and merging cost
constexpr double shortest_leg = 2;       // in finishes
constexpr int most_legs = 4;
constexpr double counted_rounds = 4;
constexpr double first_order_rounds = 16;
constexpr double timed_rounds = 12;
constexpr double race_scale = 0.25;
constexpr double longest_timed_round = 0.4;  // of the time left, so that the last ones are short
constexpr double shortest_timed_round = 1e-3;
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

Leg reheat_of(const Leg& fresh, int variant) {
  const double depth = shallowest_reheat + reheat_spacing * (variant % reheat_depths);
  return {Annealing::thermal, fresh.start + depth * (1 - fresh.start), true};
}

}  // namespace

Plan::Plan(const Glass& glass, const RelaxOptions& options, bool replicated, int workers,
           const Run& run)
    : run_(run),
      annealing_(options.annealing),
      replicated_(replicated),
      workers_(workers),
      batches_(replicated ? std::max(1, (options.replicas + lane_count - 1) / lane_count) : 1) {
  const double spins = glass.rows().total();
  const auto entries = all_sum(glass.comm(), std::ssize(glass.couplings().columns()));
  const double work = work_per_spin * spins + static_cast<double>(entries);
  const double most = std::clamp(most_sweeps_per_spin * spins, fewest_sweeps, most_sweeps);
  const double normal = std::clamp(normal_work / std::max(work, 1.0), fewest_sweeps, most);
  sweeps_ =
      options.sweeps ? static_cast<double>(*options.sweeps) : normal * factor_of(options.effort);
  if (!replicated && spins > most_replicated_variables) return;
  if (run.has_time_limit()) {
    rounds_ = timed_rounds;
  } else {
    const double wanted =
        annealing_ == Annealing::first_order ? first_order_rounds : counted_rounds;
    rounds_ = std::clamp(std::floor(sweeps_ / (shortest_leg * finishing_sweeps)), 1.0, wanted);
  }
}

bool Plan::is_over() const { return !run_.has_time_limit() && memory.spent >= sweeps_; }

int Plan::batches() const {
  if (is_race()) return racers.size();
  return run_.has_time_limit() ? workers_ : batches_;
}

double Plan::round_sweeps() const {
  const double full = std::ceil(sweeps_ / rounds_);
  if (is_race()) return std::ceil(race_scale * full);
  return std::ceil(std::max(memory.scale * full, std::min(full, shortest_leg * finishing_sweeps)));
}

double Plan::batch_seconds(double finishing) const {
  const double left = run_.seconds_left();
  const int in_turn = (batches() + workers_ - 1) / workers_;
  const double usual = std::max({memory.scale * run_.options().time_limit / rounds_,
                                 (1 + shortest_leg) * finishing, shortest_timed_round});
  return (rounds_ == 1 ? left : std::min(usual, longest_timed_round * left)) / in_turn;
}

Leg Plan::first_leg(int batch) const {
  if (annealing_ == Annealing::inertial || annealing_ == Annealing::first_order)
    return {annealing_};
  if (!replicated_) return {Annealing::thermal};
  Leg leg = racers[is_race() ? batch : memory.winner];
  if (annealing_ == Annealing::thermal) leg.annealing = annealing_;
  return leg;
}

std::vector<Leg> Plan::legs(int batch, double finishing) const {
  const bool timed = run_.has_time_limit();
  const double length = timed ? batch_seconds(finishing) : round_sweeps();
  const Leg fresh = first_leg(batch);
  std::vector<Leg> legs{fresh};
  if (replicated_ && !is_race() && annealing_ != Annealing::inertial) {
    const int variant = memory.round / 2 + batch;
    if (memory.round % 2 == 0) legs.front() = reheat_of(fresh, variant);
    const double room = length / (shortest_leg * (timed ? finishing : finishing_sweeps));
    while (std::ssize(legs) < most_legs && static_cast<double>(legs.size() + 1) <= room) {
      legs.push_back(reheat_of(fresh, variant + static_cast<int>(legs.size())));
    }
  }
  // A fresh leg is as long as the reheats after it.
  const auto count = static_cast<double>(legs.size());
  const double annealing = timed ? std::max(length - count * finishing, length / 2) : length;
  const double first_share = legs.front().reheats || count == 1 ? 1 / count : 0.5;
  for (Leg& leg : legs) leg.length = annealing * (1 - first_share) / std::max(count - 1, 1.0);
  legs.front().length = annealing * first_share;
  return legs;
}

void Plan::next_round(std::span<const Score> scores, double best_before) {
  memory.spent += round_sweeps();
  if (is_race()) {
    const auto lowest = std::ranges::min_element(scores, {}, &Score::mean_energy);
    memory.winner = static_cast<int>(lowest - scores.begin());
  } else if (replicated_ && memory.round % 2 != 0) {
    for (const Score& score : scores) {
      const bool again = std::abs(score.energy - best_before) <= 1e-12 * std::abs(best_before);
      memory.scale =
          std::clamp(memory.scale * (again ? shortening : lengthening), smallest_scale, 1.0);
    }
  }
  ++memory.round;
}

double Plan::progress(double share) const {
  if (run_.has_time_limit()) return run_.elapsed() / run_.options().time_limit;
  return std::min(1.0, (memory.spent + share * round_sweeps()) / sweeps_);
}

}  // namespace fovea::spins
