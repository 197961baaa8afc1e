#include "matching/model/schedule.hpp"

#include <algorithm>
#include <utility>

namespace fovea::matching::fitted {

// A small pair may cost as much as one of 30,000 rows does: first in candidates, then in rounds.
Schedule::Schedule(Effort effort, Node rows, Phase first) : rows_(rows), phase_(first) {
  constexpr int candidates_of_a_round = 1'000'000;
  const int width = std::clamp(candidates_of_a_round / rows, 32, 256);
  const int spare = std::clamp(candidates_of_a_round / rows / width, 1, 3);
  const auto by_effort = [effort](int normal) {
    return effort == Effort::fast ? (normal + 1) / 2 : effort == Effort::high ? 2 * normal : normal;
  };
  width_ = by_effort(width);
  fewest_rounds_ = by_effort(5 * spare);
  most_rounds_ = by_effort(50);
  frozen_rounds_ = by_effort(6 * spare);
}

void Schedule::count_round(double expected_right, std::int64_t window) {
  constexpr double gain_of_ignition = 1.1;
  constexpr double least_gain = 1.005;
  constexpr Node settled_rows_per_doubtful = 50;
  ++round_;
  ++round_in_phase_;
  const double before = std::exchange(expected_right_, expected_right);
  const auto gains = [&](double factor) {
    return expected_right > factor * before && round_ < most_rounds_;
  };
  if (phase_ == Phase::igniting) {
    if (!gains(gain_of_ignition)) enter(Phase::fitting);
  } else if (phase_ == Phase::fitting) {
    const bool has_stalled = !gains(least_gain) && round_ >= fewest_rounds_ && round_in_phase_ > 1;
    if (has_stalled || window < rows_ / settled_rows_per_doubtful) enter(Phase::frozen);
  } else if (round_in_phase_ == frozen_rounds_) {
    enter(Phase::done);
  }
}

void Schedule::enter(Phase phase) {
  phase_ = phase;
  round_in_phase_ = 0;
}

double Schedule::share_done() const {
  if (phase_ == Phase::done) return 1;
  const int left = phase_ == Phase::frozen ? frozen_rounds_ - round_in_phase_
                                           : frozen_rounds_ + std::max(0, fewest_rounds_ - round_);
  return 1.0 * round_ / (round_ + left);
}

}  // namespace fovea::matching::fitted
