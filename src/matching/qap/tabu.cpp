#include "matching/qap/tabu.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::qap {
namespace {

/// Bounds of a setting, in swaps per facility. Random instances like short bans and patience, and
/// structured ones the opposite, so each search draws its own settings and selection does the rest.
struct SettingRange {
  double low;
  double high;

  [[nodiscard]] int draw(int size, Random& random) const {
    return 2 + static_cast<int>(size * low * std::pow(high / low, random.uniform()));
  }
};

constexpr SettingRange tenure_scale{0.08, 0.35};
constexpr SettingRange idle_limit{1, 10};
constexpr SettingRange kick_size{0.05, 0.4};

/// Table entries swept between two looks at the clock.
constexpr int entries_per_poll = 1 << 20;

class TabuWalk {
 public:
  TabuWalk(SwapTable& table, QapAssignment& best, Random& random)
      : table_(table),
        best_(best),
        random_(random),
        size_(static_cast<int>(best.location.size())),
        tenure_(tenure_scale.draw(size_, random)),
        patience_(idle_limit.draw(size_, random)),
        cost_(best.cost),
        valley_(best.cost) {}

  /// Makes the best allowed swap, or leaves a valley in which nothing has been gained for a while.
  void step() {
    const auto swap = table_.best(valley_ - cost_);
    if (!swap || swaps_ - last_gain_ > patience_) {
      return_to_best();
      kick();
      return;
    }
    exchange(swap->first, swap->second, ban());
    if (cost_ < valley_) enter_valley();
  }

  /// Makes the best swap for as long as one gains.
  void descend() {
    for (auto swap = table_.best(0); swap && swap->cost < 0; swap = table_.best(0))
      exchange(swap->first, swap->second, 0);
    enter_valley();
  }

  /// Takes in what another search has done to the table.
  void jump(std::int64_t change, std::int64_t swaps) {
    swaps_ += swaps;
    reach(cost_ + change);
  }

  [[nodiscard]] std::int64_t swaps() const { return swaps_; }

 private:
  int ban() { return 1 + random_.below(tenure_); }

  void exchange(int first, int second, int tenure) {
    ++swaps_;
    reach(cost_ + table_.exchange(first, second, tenure));
  }

  void reach(std::int64_t cost) {
    cost_ = cost;
    if (cost_ < best_.cost) {
      best_.cost = cost_;
      std::ranges::copy(table_.location(), best_.location.begin());
    }
  }

  void enter_valley() {
    valley_ = cost_;
    last_gain_ = swaps_;
  }

  void return_to_best() {
    const auto location = table_.location();
    for (int facility = 0; facility < size_; ++facility) {
      if (location[facility] == best_.location[facility]) continue;
      const auto holder = std::ranges::find(location, best_.location[facility]);
      exchange(facility, static_cast<int>(holder - location.begin()), 0);
    }
  }

  void kick() {
    for (int left = kick_size.draw(size_, random_); left > 0; --left) {
      const int first = random_.below(size_);
      exchange(first, (first + 1 + random_.below(size_ - 1)) % size_, ban());
    }
    enter_valley();
  }

  SwapTable& table_;
  QapAssignment& best_;
  Random& random_;
  int size_;
  int tenure_;
  int patience_;
  std::int64_t cost_;
  std::int64_t valley_;  // The least cost since the last kick.
  std::int64_t swaps_ = 0;
  std::int64_t last_gain_ = 0;
};

}  // namespace

std::int64_t tabu_search(SwapTable& table, const Clusters& clusters, QapAssignment& best,
                         std::int64_t swaps, Random& random,
                         const std::function<bool()>& interrupted) {
  const auto size = std::ssize(best.location);
  if (size < 2 || !table.load(best.location, interrupted)) return 0;
  TabuWalk walk(table, best, random);
  if (clusters.movable() > 0) {
    // The anneal is half as long again as a search without it, and a shorter search follows.
    const std::int64_t length = swaps + swaps / 2;
    swaps *= 2;
    walk.descend();
    walk.jump(anneal_clusters(table, clusters, length, random, interrupted), length);
    walk.descend();
  }
  while (walk.swaps() < swaps && !interrupted()) {
    const auto until = std::min(swaps, walk.swaps() + 1 + entries_per_poll / (size * size));
    while (walk.swaps() < until) walk.step();
  }
  return walk.swaps();
}

}  // namespace fovea::qap
