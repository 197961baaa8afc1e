#pragma once

#include <cstdint>
#include <vector>

#include "energy/spins/ising_model.hpp"
#include "fovea/run/checkpoint.hpp"

namespace fovea::spins {

struct Sample {
  Spins spins;
  double energy = 0;
  std::uint64_t key = 0;  ///< Tells samples apart, and breaks ties.
};

/// The `count` samples of lowest energy that the ranks hold, one for each key, best first.
/// Collective. Only those travel, so the memory does not grow with the ranks.
[[nodiscard]] std::vector<Sample> lowest_samples(MPI_Comm comm, std::vector<Sample> mine,
                                                 std::size_t count);

/// The best distinct states that a search has met.
class SamplePool {
 public:
  explicit SamplePool(std::size_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool is_wanted() const { return capacity_ > 0; }
  [[nodiscard]] const std::vector<Sample>& samples() const { return samples_; }
  void offer(const Spins& spins, double energy);
  /// Collective. Leaves each rank with the best of all.
  void share(MPI_Comm comm) { samples_ = lowest_samples(comm, std::move(samples_), capacity_); }

  void save(CheckpointWriter& out) const;
  void restore(const CheckpointReader& saved, std::size_t spins);

 private:
  std::size_t capacity_;
  std::vector<Sample> samples_;
};

}  // namespace fovea::spins
