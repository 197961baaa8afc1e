#include "energy/spins/sweep_order.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"

namespace fovea::spins {
namespace {

constexpr int no_phase = -1;

/// A greedy colouring in which the chunks take their turns in a hashed order.
class PhaseColouring {
 public:
  PhaseColouring(const GraphMatrix& couplings, Node chunk)
      : couplings_(couplings), chunk_(chunk), phases_(couplings.local_size(), no_phase) {}

  LargeVector<int> finish() && {
    const Node owned = couplings_.rows().owned();
    std::vector<Node> starts;
    for (std::int64_t row = 0; row < owned; row += chunk_) starts.push_back(static_cast<Node>(row));
    std::ranges::sort(starts, {}, [this](Node row) { return turn_of(row); });
    std::vector<Node> waiting;
    for (const Node start : starts) {
      for (Node row = start; row < start + std::min(chunk_, owned - start); ++row) {
        if (!try_to_colour(row)) waiting.push_back(row);
      }
    }
    while (any_rank(couplings_.comm(), !waiting.empty())) {
      couplings_.ghosts().all().refresh(std::span(phases_));
      std::size_t left = 0;
      for (const Node row : waiting) {
        if (!try_to_colour(row)) waiting[left++] = row;
      }
      waiting.resize(left);
    }
    return std::move(phases_);
  }

 private:
  [[nodiscard]] std::uint64_t turn_of(Node local) const {
    return mix(couplings_.ghosts().global_id(local) / chunk_);
  }

  bool try_to_colour(Node row) {
    const Node start = row / chunk_ * chunk_;
    const Node end = start + std::min(chunk_, couplings_.rows().owned() - start);
    taken_.clear();
    for (const Node other : couplings_.columns_of(row)) {
      if ((other >= start && other < end) || turn_of(other) > turn_of(row)) continue;
      if (phases_[other] == no_phase) return false;
      taken_.push_back(phases_[other]);
    }
    std::ranges::sort(taken_);
    int phase = 0;
    for (const int taken : taken_) phase += taken == phase ? 1 : 0;
    phases_[row] = phase;
    return true;
  }

  const GraphMatrix& couplings_;
  Node chunk_;
  LargeVector<int> phases_;
  std::vector<int> taken_;
};

}  // namespace

std::vector<SweepPhase> sweep_order(const GraphMatrix& couplings, Node chunk) {
  const LargeVector<int> phase_of = PhaseColouring(couplings, chunk).finish();
  const int last = all_max(couplings.comm(), phase_of.empty() ? 0 : std::ranges::max(phase_of));
  std::vector<SweepPhase> phases(last + 1);
  const hwy::Sorter sort;
  std::vector<std::uint64_t> keys;
  const std::int64_t owned = couplings.rows().owned();
  for (std::int64_t start = 0; start < owned; start += chunk) {
    // Equal degrees together make the inner loop's length predictable. Even rows before odd ones
    // keep a spin from waiting for the neighbour that was stored just before it.
    keys.clear();
    for (auto row = static_cast<Node>(start); row < std::min(owned, start + chunk); ++row) {
      keys.push_back((2 * couplings.columns_of(row).size() + row % 2) << 32 | row);
    }
    sort(keys.data(), keys.size(), hwy::SortAscending());
    for (const std::uint64_t key : keys) {
      const auto row = static_cast<Node>(key);
      phases[phase_of[row]].rows.push_back(row);
    }
    phases.front().chunk_ends.push_back(phases.front().rows.size());
  }
  for (SweepPhase& phase : phases) phase.route = couplings.ghosts().route(phase.rows);
  return phases;
}

}  // namespace fovea::spins
