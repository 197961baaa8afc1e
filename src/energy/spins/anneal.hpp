#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

#include "energy/metropolis.hpp"
#include "energy/spins/ising_model.hpp"
#include "fovea/energy/relax.hpp"

namespace fovea::spins {

/// What one stage of an anneal has done.
struct StageWork {
  std::int64_t sweeps = 1;
  std::int64_t updates = 0;  ///< Of this rank's spins, in all replicas.
  double flops = 0;          ///< Couplings added up, where no product logs them.
};

/// A way to take replicas to low energy, stage by stage. Operations are collective.
class Anneal {
 public:
  virtual ~Anneal() = default;
  /// How many of the lanes hold replicas of their own.
  [[nodiscard]] virtual int lanes() const { return lane_count; }
  /// @param progress From 0 to 1. @param key Of this stage's noise.
  virtual StageWork cool(Replicas& replicas, double progress, std::uint64_t key) = 0;
  /// Writes the states that it keeps for itself into `replicas`.
  virtual void finish(Replicas& /*replicas*/) {}
  /// What else it knows of the owned rows, the same number of bytes for each, for a checkpoint.
  [[nodiscard]] virtual std::span<std::byte> memory() { return {}; }
  [[nodiscard]] virtual std::size_t bytes_per_row() const { return 0; }
};

/// An anneal of one state, which makes use of a problem's structure.
struct StructuredAnneal {
  std::string_view name;
  /// @param from Empty to begin afresh. @param depth How far down its temperatures, from 0 to 1.
  std::function<std::unique_ptr<Anneal>(const Spins& from, double depth, std::uint64_t key)> begin;
};

/// Called after each round of analog neurons, with their outputs.
using Watch = std::function<void(const Window&, std::span<const double>)>;

/// @param cooling In the model's unit.
[[nodiscard]] std::unique_ptr<Anneal> thermal_anneal(const IsingModel& model, Cooling cooling);

/// @param attention Fitted to the problem.
[[nodiscard]] std::unique_ptr<Anneal> inertial_anneal(const IsingModel& model,
                                                      const AttentionOptions& attention,
                                                      std::uint64_t key);
[[nodiscard]] std::unique_ptr<Anneal> first_order_anneal(const IsingModel& model, Cooling cooling,
                                                         const RelaxOptions& options, Watch watch);

/// Attends until the network rests or the windows add up to its size: one sweep's worth of work.
/// @return This rank's share of those windows.
std::int64_t attend_one_sweep(Network& network, MPI_Comm comm, const AttentionOptions& options,
                              const std::function<void(const Window&)>& after_round);

}  // namespace fovea::spins
