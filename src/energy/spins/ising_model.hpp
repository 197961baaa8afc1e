#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "energy/spins/lanes.hpp"
#include "energy/spins/sweep_order.hpp"
#include "fovea/energy/quadratic.hpp"

namespace fovea::spins {

/// -1 or 1 for the owned rows, then for the ghosts.
using Spins = LargeVector<std::int8_t>;
/// The same for 16 replicas.
using Replicas = LargeVector<Lanes>;

/// E = sum over edges J s s + sum h s, ready to be annealed. Operations are collective, and leave
/// the ghosts fresh.
class IsingModel {
 public:
  /// @param couplings Weighted and without loops; it must outlive this.
  /// @param chunk Ranks own whole chunks of this many rows.
  IsingModel(const Graph& couplings, LargeVector<double> fields, Node chunk);

  [[nodiscard]] const Energy& analog() const { return analog_; }
  [[nodiscard]] const GraphMatrix& couplings() const { return analog_.couplings(); }
  [[nodiscard]] MPI_Comm comm() const { return couplings().comm(); }
  [[nodiscard]] const Partition& rows() const { return couplings().rows(); }
  [[nodiscard]] std::span<const double> fields() const { return fields_; }
  [[nodiscard]] Node chunk() const { return chunk_; }
  [[nodiscard]] LaneRows lane_rows() const;

  /// The root mean square of a row's couplings taken together. The kernels' forces, and the
  /// temperatures below, are in this unit.
  [[nodiscard]] double unit() const { return unit_; }
  /// The cost of a sweep, counted in couplings.
  [[nodiscard]] double sweep_work() const { return sweep_work_; }
  /// The work of a specialist's stage, which is short even where a sweep is long. Its couplings
  /// take twice as long as those of a sweep, which go through 16 replicas in one vector.
  [[nodiscard]] double stage_work() const { return std::min(sweep_work_ / 2, 0x1p18); }
  /// The sum of `value(row)` over all rows, whatever the rank count.
  template <class Value>
  [[nodiscard]] double sum_of(Value value) const {
    std::vector<double> sums(rows().owned() / chunk_ + 1);
    for_each_chunk([&](Node first, Node end) {
      double sum = 0;
      for (Node row = first; row < end; ++row) sum += value(row);
      sums[first / chunk_] = sum;
    });
    return sum_of_chunks(sums);
  }
  template <class Visit>
  void for_each_chunk(Visit visit) const {
    const Node owned = rows().owned();
    for (Node first = 0, end = 0; first < owned; first = end) {
      end = first + std::min(chunk_, owned - first);
      visit(first, end);
    }
  }

  [[nodiscard]] Replicas random_replicas(std::uint64_t key) const;
  /// Offers every spin one flip. @return Whether one of this rank's flipped.
  bool sweep(Replicas& replicas, double temperature, std::uint64_t key) const;
  /// One sweep or, if the model is large and its chunks are compact, several in which each chunk
  /// stays in the cache and only the last one takes in the borders. @return How many.
  int sweep_in_cache(Replicas& replicas, double temperature, std::uint64_t key) const;
  /// Sweeps at temperature 0 until nothing flips, or `most_sweeps` times.
  void quench(Replicas& replicas, int most_sweeps) const;
  /// In single precision, which serves to rank them.
  [[nodiscard]] std::array<double, lane_count> energies(const Replicas& replicas) const;
  /// The temperature at which a share `rate` of the spins of these quenched replicas would flip
  /// uphill in a sweep.
  [[nodiscard]] double temperature_at_rate(const Replicas& replicas, double rate) const;

  [[nodiscard]] double energy(const Spins& spins) const;
  /// Flips single spins while that gains, in double precision.
  void descend(Spins& spins) const;

 private:
  bool sweep_phases(std::span<const SweepPhase> phases, Replicas& replicas, double temperature,
                    std::uint64_t key) const;
  [[nodiscard]] double sum_of_chunks(std::span<const double> sums) const;
  [[nodiscard]] double coupled(const Spins& spins, Node row) const {
    return couplings().sum_row(row, [&](Node other, double w) { return w * spins[other]; });
  }
  template <class Visit>
  void for_each_force(const Replicas& replicas, Node first, Node end, Visit visit) const;

  LargeVector<double> fields_;
  QuadraticEnergy analog_;
  Node chunk_;
  double unit_ = 1;
  double sweep_work_ = 0;
  LargeVector<float> pushes_;
  LargeVector<float> biases_;
  std::vector<SweepPhase> phases_;
  bool sweeps_by_chunk_ = false;
};

[[nodiscard]] Spins replica(const Replicas& replicas, int lane);
[[nodiscard]] Replicas copies_of(const Spins& spins);

}  // namespace fovea::spins
