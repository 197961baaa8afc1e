// Neural control. Each candidate has a control neuron whose output chi rises linearly from 0 to 1
// as u / theta goes from -1 to 1, with
//
//     u = e - I,     de/dtau = log b(B) - e,     dI/dtau ~ sum(chi) - count.
//
// The one inhibitory neuron I enforces the window's size, as a constraint neuron does in Tank and
// Hopfield's linear-programming net, and cooling theta drives every chi to 0 or 1. The logarithm
// gives benefits of any magnitude the same dynamics.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <vector>

#include "attention/selection.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr double control_step = 0.9;
constexpr double control_cooling = 0.5;
constexpr double first_control_temperature = 8;
constexpr double last_control_temperature = 1e-10;  // far below the gap between two floats
constexpr double decided_drive = 4;                 // in temperatures
constexpr int most_control_steps = 400;

class WinnerTakeAll {
 public:
  WinnerTakeAll(MPI_Comm comm, std::span<const std::uint64_t> keys, double limiter) : comm_(comm) {
    undecided_.reserve(keys.size());
    for (const auto key : keys) {
      undecided_.push_back({key, std::log(limited(benefit_of(key), limiter))});
    }
  }

  /// Whether the network settles with exactly `count` winners, which equal inputs can prevent.
  bool settle(std::int64_t count) {
    for (int k = 0; k < most_control_steps && temperature_ > last_control_temperature; ++k) {
      const auto [output, gain, winners] = step();
      if (static_cast<std::int64_t>(winners) == count) return true;
      const double excess = output - static_cast<double>(count);
      const bool balanced = std::abs(excess) <= gain;
      if (balanced) retire(decided_drive * temperature_);
      if (excess != 0) inhibition_ += temperature_ * excess / std::max(gain, std::abs(excess));
      if (balanced) temperature_ *= control_cooling;
    }
    return false;
  }

  [[nodiscard]] std::uint64_t lowest_winner() {
    retire(0);
    return all_min(comm_, lowest_winner_);
  }

 private:
  struct Unit {
    std::uint64_t key = 0;
    double input = 0;
    double excitation = 0;
  };

  /// @return Over all ranks: the sum of chi, its slope by u / theta, and how many have u > 0.
  std::array<double, 3> step() {
    const double sharpness = 1 / temperature_;
    double output = 0;
    std::int64_t rising = 0;
    std::int64_t winners = won_;
    for (Unit& unit : undecided_) {
      unit.excitation += control_step * (unit.input - unit.excitation);
      const double drive = (unit.excitation - inhibition_) * sharpness;
      output += std::min(std::max(drive, -1.0), 1.0) + 1;
      rising += std::abs(drive) < 1 ? 1 : 0;
      winners += drive > 0 ? 1 : 0;
    }
    std::array sums{static_cast<double>(won_) + output / 2, static_cast<double>(rising) / 2,
                    static_cast<double>(winners)};
    all_reduce(comm_, std::span(sums), MPI_SUM);
    return sums;
  }

  /// Stops simulating the neurons that are this far from the inhibition, which cannot come back.
  void retire(double margin) {
    std::erase_if(undecided_, [&](const Unit& unit) {
      const double drive = unit.excitation - inhibition_;
      if (drive <= margin) return drive < -margin;
      ++won_;
      lowest_winner_ = std::min(lowest_winner_, unit.key);
      return true;
    });
  }

  MPI_Comm comm_;
  std::vector<Unit> undecided_;
  double inhibition_ = 0;
  double temperature_ = first_control_temperature;
  std::int64_t won_ = 0;
  std::uint64_t lowest_winner_ = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace

std::uint64_t threshold_by_competition(MPI_Comm comm, std::span<const std::uint64_t> mine,
                                       std::int64_t count, double limiter) {
  WinnerTakeAll competition(comm, mine, limiter);
  if (competition.settle(count)) return competition.lowest_winner();
  // Neurons with equal inputs cannot part, so their ids decide.
  return threshold_of_best(comm, mine, count);
}

}  // namespace fovea
