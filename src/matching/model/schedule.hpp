#pragma once

#include <cstdint>

#include "fovea/core/partition.hpp"
#include "fovea/run/effort.hpp"

namespace fovea::matching::fitted {

/// How many candidates and rounds the field gets, and where it stands. Checkpoints hold its bytes.
class Schedule {
 public:
  enum class Phase : std::int32_t {
    /// Held-out seeds that the matching has not reached would teach that nothing can be found, so
    /// the weights wait while it spreads fast.
    igniting,
    fitting,  ///< For as long as the matching spreads.
    frozen,   ///< With all seeds given back.
    done
  };

  Schedule(Effort effort, Node rows, Phase first = Phase::fitting);

  /// Counts a round, and moves on to the next phase if that is due.
  /// @param expected_right The rows that can now be expected right.
  /// @param window The rows that were in doubt.
  void count_round(double expected_right, std::int64_t window);
  void enter(Phase phase);

  /// A row's candidates from its neighbours.
  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] Phase phase() const { return phase_; }
  [[nodiscard]] int round() const { return round_; }
  [[nodiscard]] int round_in_phase() const { return round_in_phase_; }
  [[nodiscard]] double share_done() const;

 private:
  double expected_right_ = 0;
  Node rows_;
  int width_;
  int fewest_rounds_;
  int most_rounds_;
  int frozen_rounds_;
  Phase phase_;
  int round_ = 0;
  int round_in_phase_ = 0;
};

}  // namespace fovea::matching::fitted
