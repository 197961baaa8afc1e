// Neural control. Each candidate has a control neuron chi = logistic(u / theta), with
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

#include "fovea/attention/selection.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr double control_step = 0.5;
constexpr double control_cooling = 0.7;
constexpr double first_control_temperature = 8;
constexpr double last_control_temperature = 1e-10;  // far below the gap between two floats
constexpr double control_saturation = 30;           // in units of the temperature
constexpr int most_control_steps = 2000;

struct ControlNeuron {
  double input = 0;
  double excitation = 0;
};

struct ControlActivity {
  double output = 0;  ///< The sum of chi.
  double gain = 0;    ///< The sum of chi (1 - chi).
  double winners = 0;
};

ControlActivity step_control(MPI_Comm comm, std::span<ControlNeuron> neurons, double inhibition,
                             double temperature) {
  std::array<double, 3> sums{};
  for (ControlNeuron& neuron : neurons) {
    neuron.excitation += control_step * (neuron.input - neuron.excitation);
    const double drive = (neuron.excitation - inhibition) / temperature;
    if (drive < -control_saturation) continue;
    const double chi = drive > control_saturation ? 1 : 1 / (1 + std::exp(-drive));
    sums[0] += chi;
    sums[1] += chi * (1 - chi);
    sums[2] += drive > 0 ? 1 : 0;
  }
  all_reduce(comm, std::span(sums), MPI_SUM);
  return {sums[0], sums[1], sums[2]};
}

}  // namespace

std::uint64_t threshold_by_competition(MPI_Comm comm, std::span<const std::uint64_t> mine,
                                       std::int64_t count, double limiter) {
  std::vector<ControlNeuron> neurons;
  neurons.reserve(mine.size());
  for (const auto key : mine) neurons.push_back({std::log(limited(benefit_of(key), limiter))});

  double inhibition = 0;
  double temperature = first_control_temperature;
  for (int step = 0; step < most_control_steps && temperature > last_control_temperature; ++step) {
    const ControlActivity activity = step_control(comm, neurons, inhibition, temperature);
    if (static_cast<std::int64_t>(activity.winners) == count) {
      auto bound = std::numeric_limits<std::uint64_t>::max();
      for (std::size_t k = 0; k < mine.size(); ++k) {
        if (neurons[k].excitation > inhibition) bound = std::min(bound, mine[k]);
      }
      return all_min(comm, bound);
    }
    const double excess = activity.output - static_cast<double>(count);
    if (excess != 0) inhibition += temperature * excess / std::max(activity.gain, std::abs(excess));
    if (std::abs(excess) <= activity.gain) temperature *= control_cooling;
  }
  // Neurons with equal inputs cannot part, so their ids decide.
  return threshold_of_best(comm, mine, count);
}

}  // namespace fovea
