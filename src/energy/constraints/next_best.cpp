#include "energy/constraints/next_best.hpp"

#include <tsl/robin_set.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <map>

#include "energy/constraints/penalty_walk.hpp"

namespace fovea::constraints {
namespace {

// Beyond the states that are wanted, the search climbs out of their valleys while that is cheap.
constexpr std::size_t variables_flooded = 1 << 16;
constexpr int proposals_in_penalties = 8;

class BestFirst {
 public:
  BestFirst(const SplitQubo& problem, std::size_t visits, bool up_to_mirror)
      : problem_(problem), visits_(visits), walker_(problem) {
    for (const Node variable : problem.variables()) mirror_ ^= up_to_mirror ? key_of(variable) : 0;
  }

  void add_seed(Bits x) {
    walker_.go_to(x);
    parents_.push_back(std::move(x));
    offer(walker_.energy(), hash_of_walker(), {});
  }

  std::multimap<double, Bits> finish() && {
    std::multimap<double, Bits> visited;
    while (visited.size() < visits_ && !frontier_.empty()) {
      const auto [energy, reached] = *frontier_.begin();
      frontier_.erase(frontier_.begin());
      walker_.go_to(parents_[reached.parent]);
      for (const Node variable : reached.flips) walker_.flip(variable);
      parents_.push_back(walker_.bits());
      visited.emplace(energy, walker_.bits());
      offer_neighbours();
    }
    return visited;
  }

 private:
  struct Reached {
    std::size_t parent;
    Flips flips;
  };

  static std::uint64_t key_of(Node variable) { return mix(variable + 1); }

  [[nodiscard]] std::uint64_t hash_of_walker() const {
    std::uint64_t hash = 0;
    for (const Node k : problem_.variables()) hash ^= walker_.bits()[k] != 0 ? key_of(k) : 0;
    return hash;
  }

  [[nodiscard]] double ceiling() const {
    return frontier_.size() < visits_ ? std::numeric_limits<double>::infinity()
                                      : frontier_.rbegin()->first;
  }

  void offer(double energy, std::uint64_t hash, const Flips& flips) {
    for (const Node variable : flips) hash ^= key_of(variable);
    if (energy >= ceiling() || !seen_.insert(std::min(hash, hash ^ mirror_)).second) return;
    frontier_.emplace(energy, Reached{parents_.size() - 1, flips});
    if (frontier_.size() > visits_) frontier_.erase(std::prev(frontier_.end()));
  }

  void offer_neighbours() {
    const std::uint64_t hash = hash_of_walker();
    for (const Node variable : problem_.variables()) {
      for (int k = problem_.memberships(variable).empty() ? 1 : proposals_in_penalties; k > 0;
           --k) {
        walker_.propose(variable, random_, [&](const Flips& flips) {
          const double here = walker_.energy();
          offer(here + walker_.price(flips, ceiling() - here), hash, flips);
          return false;
        });
      }
    }
  }

  const SplitQubo& problem_;
  std::size_t visits_;
  PenaltyWalk walker_;
  Random random_{0};
  std::uint64_t mirror_ = 0;
  std::vector<Bits> parents_;
  std::multimap<double, Reached> frontier_;
  tsl::robin_set<std::uint64_t> seen_;
};

}  // namespace

std::vector<Bits> lowest_states(const SplitQubo& problem, std::vector<Bits> seeds,
                                std::size_t count, bool up_to_mirror) {
  BestFirst search(problem, count + variables_flooded / problem.size(), up_to_mirror);
  for (Bits& seed : seeds) search.add_seed(std::move(seed));
  std::vector<Bits> lowest;
  for (auto& [energy, x] : std::move(search).finish()) {
    if (lowest.size() == count) break;
    problem.fill_slack(x);
    lowest.push_back(std::move(x));
  }
  return lowest;
}

}  // namespace fovea::constraints
