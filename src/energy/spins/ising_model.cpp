#include "energy/spins/ising_model.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "core/exact_sum.hpp"
#include "core/random.hpp"
#include "fovea/core/comm.hpp"

namespace fovea::spins {
namespace {

constexpr double largest_bias = 1e30;
constexpr double work_per_spin = 8;
constexpr int most_descent_sweeps = 100;
constexpr int sweeps_in_cache = 4;
constexpr double compact_share = 0.9;  // of the rows, in the first phase

// Flip costs are counted in bins of a quarter of an octave, which are the top bits of a float.
constexpr int cost_bin_shift = 21;
constexpr int cost_bins = 1 << (31 - cost_bin_shift);
constexpr float smallest_cost = 1e-5F;  // less is rounding error
constexpr double rows_sampled = 1 << 16;

}  // namespace

IsingModel::IsingModel(const Graph& couplings, LargeVector<double> fields, Node chunk)
    : fields_(std::move(fields)),
      analog_(couplings, fields_),
      chunk_(chunk),
      phases_(sweep_order(analog_.couplings(), chunk)) {
  const GraphMatrix& matrix = analog_.couplings();
  const auto square = [](Node /*other*/, double w) { return w * w; };
  const double squares = sum_of([&](Node row) { return matrix.sum_row(row, square); });
  if (squares > 0) unit_ = std::sqrt(squares / rows().total());
  sweep_work_ = work_per_spin * rows().total() +
                static_cast<double>(all_sum(comm(), std::ssize(matrix.columns())));
  const auto inner = static_cast<double>(all_sum(comm(), std::ssize(phases_.front().rows)));
  sweeps_by_chunk_ = chunk < rows().total() && rows().total() > most_replicated_variables &&
                     inner > compact_share * rows().total();
  pushes_.reserve(matrix.columns().size());
  biases_.reserve(rows().owned());
  for (Node row = 0; row < rows().owned(); ++row) {
    const double total = matrix.sum_row(row, [&](Node /*other*/, double w) {
      pushes_.push_back(static_cast<float>(2 * w / unit_));
      return w;
    });
    const double bias = -(fields_[row] + total) / unit_;
    biases_.push_back(static_cast<float>(std::clamp(bias, -largest_bias, largest_bias)));
  }
}

LaneRows IsingModel::lane_rows() const {
  return {couplings().offsets().data(), couplings().columns().data(), pushes_.data(),
          biases_.data(), rows().total() > most_replicated_variables && !sweeps_by_chunk_};
}

double IsingModel::sum_of_chunks(std::span<const double> sums) const {
  return exact_sum(comm(), sums);
}

Replicas IsingModel::random_replicas(std::uint64_t key) const {
  Replicas replicas(couplings().local_size());
  for (Node local = 0; local < std::ssize(replicas); ++local) {
    replicas[local] = static_cast<Lanes>(mix(key + couplings().ghosts().global_id(local)));
  }
  return replicas;
}

bool IsingModel::sweep(Replicas& replicas, double temperature, std::uint64_t key) const {
  return sweep_phases(phases_, replicas, temperature, key);
}

int IsingModel::sweep_in_cache(Replicas& replicas, double temperature, std::uint64_t key) const {
  if (!sweeps_by_chunk_) {
    sweep(replicas, temperature, key);
    return 1;
  }
  const SweepPhase& inner = phases_.front();
  std::size_t start = 0;
  for (const std::size_t end : inner.chunk_ends) {
    for (int k = 1; k <= sweeps_in_cache; ++k) {
      flip_rows(lane_rows(), std::span(inner.rows).subspan(start, end - start), replicas.data(),
                static_cast<float>(temperature), rows().first(), mix(key + k));
    }
    start = end;
  }
  inner.route.refresh(std::span(replicas));
  sweep_phases(std::span(phases_).subspan(1), replicas, temperature, key);
  return sweeps_in_cache;
}

bool IsingModel::sweep_phases(std::span<const SweepPhase> phases, Replicas& replicas,
                              double temperature, std::uint64_t key) const {
  bool flipped = false;
  for (const SweepPhase& phase : phases) {
    flipped |= flip_rows(lane_rows(), phase.rows, replicas.data(), static_cast<float>(temperature),
                         rows().first(), key);
    phase.route.refresh(std::span(replicas));
  }
  return flipped;
}

void IsingModel::quench(Replicas& replicas, int most_sweeps) const {
  for (int k = 0; k < most_sweeps; ++k) {
    if (!any_rank(comm(), sweep(replicas, 0, 0))) return;
  }
}

template <class Visit>
void IsingModel::for_each_force(const Replicas& replicas, Node first, Node end, Visit visit) const {
  constexpr Node piece = 64;
  std::array<Node, piece> some_rows{};
  std::array<float, std::size_t{piece} * lane_count> forces{};
  for (; first < end; first += std::min(piece, end - first)) {
    const auto some = std::span(some_rows).first(std::min(piece, end - first));
    std::iota(some.begin(), some.end(), first);
    lane_forces(lane_rows(), some, replicas.data(), forces.data());
    for (std::size_t k = 0; k < some.size(); ++k) visit(some[k], &forces[k * lane_count]);
  }
}

std::array<double, lane_count> IsingModel::energies(const Replicas& replicas) const {
  std::array<std::vector<double>, lane_count> chunk_sums;
  for_each_chunk([&](Node first, Node end) {
    std::array<double, lane_count> sums{};
    for_each_force(replicas, first, end, [&](Node row, const float* forces) {
      for (int lane = 0; lane < lane_count; ++lane) {
        sums[lane] += spin_in(replicas[row], lane) * (fields_[row] - unit_ * forces[lane]);
      }
    });
    for (int lane = 0; lane < lane_count; ++lane) chunk_sums[lane].push_back(sums[lane] / 2);
  });
  std::array<double, lane_count> energies{};
  for (int lane = 0; lane < lane_count; ++lane) energies[lane] = sum_of_chunks(chunk_sums[lane]);
  return energies;
}

double IsingModel::temperature_at_rate(const Replicas& replicas, double rate) const {
  std::vector<std::int64_t> counts(cost_bins);
  for_each_chunk([&](Node first, Node end) {
    // The middle of each chunk, since rows may be in the order of their degrees.
    const double left_out = std::max(0.0, 1 - rows_sampled / rows().total());
    const auto margin = static_cast<Node>(left_out * (end - first - 1) / 2);
    for_each_force(replicas, first + margin, end - margin, [&](Node row, const float* forces) {
      for (int lane = 0; lane < lane_count; ++lane) {
        const float cost = 2.0F * static_cast<float>(spin_in(replicas[row], lane)) * forces[lane];
        ++counts[cost > smallest_cost ? std::bit_cast<unsigned>(cost) >> cost_bin_shift : 0];
      }
    });
  });
  all_reduce(comm(), std::span(counts), MPI_SUM);
  const double allowed = rate * static_cast<double>(std::reduce(counts.begin(), counts.end()));
  const auto uphill_flips = [&](double temperature) {
    double flips = 0;
    for (unsigned bin = 1; bin < cost_bins; ++bin) {
      if (counts[bin] == 0) continue;
      const auto cost = std::bit_cast<float>(bin << cost_bin_shift);
      flips += static_cast<double>(counts[bin]) * std::exp(-cost / temperature);
    }
    return flips;
  };
  constexpr double cooling = 0.95;
  double temperature = 1;
  while (uphill_flips(temperature) > allowed) temperature *= cooling;
  return temperature;
}

double IsingModel::energy(const Spins& spins) const {
  return sum_of([&](Node row) { return spins[row] * (coupled(spins, row) / 2 + fields_[row]); });
}

void IsingModel::descend(Spins& spins) const {
  bool flipped = true;
  for (int k = 0; k < most_descent_sweeps && any_rank(comm(), flipped); ++k) {
    flipped = false;
    for (const SweepPhase& phase : phases_) {
      for (const Node row : phase.rows) {
        if (spins[row] * (coupled(spins, row) + fields_[row]) <= 0) continue;
        spins[row] = static_cast<std::int8_t>(-spins[row]);
        flipped = true;
      }
      phase.route.refresh(std::span(spins));
    }
  }
}

Spins replica(const Replicas& replicas, int lane) {
  Spins spins(replicas.size());
  std::ranges::transform(replicas, spins.begin(),
                         [lane](Lanes lanes) { return spin_in(lanes, lane); });
  return spins;
}

Replicas copies_of(const Spins& spins) {
  Replicas replicas(spins.size());
  std::ranges::transform(spins, replicas.begin(),
                         [](int spin) { return spin < 0 ? all_lanes : 0; });
  return replicas;
}

}  // namespace fovea::spins
