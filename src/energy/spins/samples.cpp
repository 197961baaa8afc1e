#include "energy/spins/samples.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"

namespace fovea::spins {

std::vector<Sample> lowest_samples(MPI_Comm comm, std::vector<Sample> mine, std::size_t count) {
  struct Label {
    double energy;
    std::uint64_t key;
    int rank;
    int place;
  };
  std::vector<Label> labels;
  labels.reserve(mine.size());
  for (int k = 0; k < std::ssize(mine); ++k) {
    labels.push_back({mine[k].energy, mine[k].key, rank_of(comm), k});
  }
  labels = all_gather(comm, labels);
  std::ranges::stable_sort(labels, {},
                           [](const Label& at) { return std::pair(at.energy, at.key); });
  std::vector<Sample> lowest;
  std::set<std::uint64_t> taken;
  for (const Label& label : labels) {
    if (lowest.size() == count) break;
    if (!taken.insert(label.key).second) continue;
    Spins spins = label.rank == rank_of(comm) ? std::move(mine[label.place].spins) : Spins{};
    broadcast(comm, spins, label.rank);
    lowest.push_back({std::move(spins), label.energy, label.key});
  }
  return lowest;
}

void SamplePool::offer(const Spins& spins, double energy) {
  if (!is_wanted()) return;
  std::uint64_t key = 0;
  for (std::size_t k = 0; k < spins.size(); ++k) key ^= spins[k] < 0 ? mix(k + 1) : 0;
  samples_.push_back({spins, energy, key});
  if (samples_.size() > 2 * capacity_) share(MPI_COMM_SELF);
}

void SamplePool::save(CheckpointWriter& out) const {
  if (!is_wanted()) return;
  Spins spins;
  std::vector<double> energies;
  for (const Sample& sample : samples_) {
    spins.insert(spins.end(), sample.spins.begin(), sample.spins.end());
    energies.push_back(sample.energy);
  }
  out.put_array("pool_spins", spins);
  out.put_array("pool_energies", energies);
}

void SamplePool::restore(const CheckpointReader& saved, std::size_t spins) {
  if (!saved.has("pool_energies")) return;
  Spins state(spins);
  std::size_t first = 0;
  for (const double energy : saved.get_array<double>("pool_energies")) {
    saved.read_slice("pool_spins", std::exchange(first, first + spins), state);
    offer(state, energy);
  }
}

}  // namespace fovea::spins
