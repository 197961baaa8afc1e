// For a random direction d, (U(v + h d) - U(v - h d)) / 2h must equal -fields'd. That tests all
// neurons in three passes. If it fails, bisecting the neurons on which d is not 0 finds one at
// fault.

#include "energy/slope_check.hpp"

#include <fmt/core.h>

#include <array>
#include <numeric>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr double probing_step = 1e-5;
constexpr double slope_tolerance = 1e-5;
constexpr double share_rounding = 1e-13;

class SlopeCheck {
 public:
  /// The two sides of the equation, and by how many times its tolerance they differ.
  struct Comparison {
    double by_fields = 0;
    double by_differences = 0;
    double excess = 0;
  };

  SlopeCheck(const Energy& energy, const Neuron& neuron, std::span<const double> start)
      : energy_(energy),
        rows_(energy.couplings().rows()),
        state_(energy.couplings().local_size()),
        fields_(rows_.owned()) {
    std::vector<Node> rows(rows_.owned());
    std::iota(rows.begin(), rows.end(), 0);
    for (const Node row : rows) {
      const double input = start.empty() ? 0 : neuron.input_at(Coordinate::output, start[row]);
      state_[row] = neuron.output(input + neuron.temperature() * (draw(row, 0) - 0.5));
    }
    energy.couplings().ghosts().all().refresh(std::span(state_));
    energy.fields(rows, state_, fields_);
  }

  /// Along a direction that moves the neurons from `first` up to `end`.
  [[nodiscard]] Comparison compare(Node first, Node end, double step) const {
    const auto direction = [&](Node row) {
      const Node id = rows_.first() + row;
      const bool moves = id >= first && id < end && energy_.stiffness(row) != held_still;
      return !moves ? 0 : end - first == 1 ? 1 : 0.5 + draw(row, 1) / 2;
    };
    const auto moved = [&](double length) {
      LargeVector<double> state = state_;
      for (Node row = 0; row < rows_.owned(); ++row) state[row] += length * direction(row);
      energy_.couplings().ghosts().all().refresh(std::span(state));
      return state;
    };
    const LargeVector<double> ahead = moved(step);
    const LargeVector<double> behind = moved(-step);
    std::array<double, 3> sums{};
    auto& [by_fields, by_differences, tolerance_squared] = sums;
    for (Node row = 0; row < rows_.owned(); ++row) {
      const double slope = -fields_[row] * direction(row);
      const double share = energy_.share(row, ahead);
      const double difference = (share - energy_.share(row, behind)) / (2 * step);
      by_fields += slope;
      by_differences += difference;
      if (slope == 0 && difference == 0) continue;
      tolerance_squared += std::pow(slope_tolerance * (std::abs(slope) + std::abs(difference)) +
                                        share_rounding * std::abs(share) / step,
                                    2);
    }
    all_reduce(energy_.couplings().comm(), std::span(sums), MPI_SUM);
    const double error = std::abs(by_fields - by_differences);
    return {by_fields, by_differences, error > 0 ? error / std::sqrt(tolerance_squared) : 0};
  }

 private:
  [[nodiscard]] double draw(Node row, int which) const {
    return unit_interval(keyed_bits(0, rows_.first() + row, which));
  }

  const Energy& energy_;
  const Partition& rows_;
  LargeVector<double> state_;
  LargeVector<double> fields_;
};

}  // namespace

void check_slopes(const Energy& energy, const Neuron& neuron, std::span<const double> start) {
  const SlopeCheck slopes(energy, neuron, start);
  Node first = 0;
  Node end = energy.couplings().rows().total();
  if (!(slopes.compare(first, end, probing_step).excess > 1)) return;
  while (end - first > 1) {
    const Node middle = std::midpoint(first, end);
    const bool is_lower = slopes.compare(first, middle, probing_step).excess >=
                          slopes.compare(middle, end, probing_step).excess;
    (is_lower ? end : first) = middle;
  }
  // A kink, a sharp bend or rounding spoils the difference at some steps; a wrong slope at all.
  for (const double factor : {100.0, 1.0, 0.01}) {
    if (!(slopes.compare(first, end, factor * probing_step).excess > 1)) return;
  }
  const auto wrong = slopes.compare(first, end, probing_step);
  throw InputError(fmt::format(
      "the energy's slopes are not those of its terms: at neuron {}, dU/dv is given as {:.6g}, but "
      "differences of the terms give {:.6g}",
      first, wrong.by_fields, wrong.by_differences));
}

}  // namespace fovea
