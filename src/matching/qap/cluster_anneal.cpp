#include "matching/qap/cluster_anneal.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::qap {
namespace {

constexpr int most_clustered = 1000;
constexpr int sampled_moves = 256;
constexpr int cheap_move = sampled_moves / 20;
// Each anneal draws its first temperature between these shares of a cheap move's cost.
constexpr double least_heat = 0.05;
constexpr double most_heat = 0.4;
constexpr double cooling_factor = 3;
constexpr int cooling_stages = 32;
constexpr double swaps_per_proposal = 1.0 / 3;

class ClusterWalk {
 public:
  ClusterWalk(SwapTable& table, const Clusters& clusters, Random& random)
      : table_(table), clusters_(clusters), random_(random), holders_(table.location().size()) {
    for (int facility = 0; facility < std::ssize(holders_); ++facility) {
      holders_[table.location()[facility]] = facility;
    }
  }

  /// Draws an exchange of two clusters, and returns its cost.
  std::int64_t propose() {
    by_location_ = random_.below(clusters_.movable()) >= clusters_.facilities.movable();
    peers_ = tree().draw_peers(random_);
    swaps_.clear();
    return add_swaps(peers_);
  }

  /// Adds the exchange of the two clusters that hold the last proposal back the most.
  std::optional<std::int64_t> extend() {
    shares_.assign(holders_.size(), 0);
    table_.share_out(swaps_, shares_);
    for (const auto& [first, second] : swaps_) shares_[first] = shares_[second] = -HUGE_VAL;
    weights_.resize(holders_.size());
    for (int k = 0; k < std::ssize(holders_); ++k) weights_[k] = shares_[facility_of(k)];
    const auto mates = tree().heaviest_peers(peers_.first, weights_);
    return mates ? std::optional(add_swaps(*mates)) : std::nullopt;
  }

  /// Makes the last proposal. @return Its swaps.
  std::int64_t accept() {
    for (const auto& [first, second] : swaps_) {
      change_ += table_.exchange(first, second, 0);
      std::swap(holders_[table_.location()[first]], holders_[table_.location()[second]]);
    }
    return std::ssize(swaps_);
  }

  [[nodiscard]] std::int64_t change() const { return change_; }

 private:
  [[nodiscard]] const ClusterTree& tree() const {
    return by_location_ ? clusters_.locations : clusters_.facilities;
  }
  [[nodiscard]] int facility_of(int member) const {
    return by_location_ ? holders_[member] : member;
  }

  std::int64_t add_swaps(ClusterTree::Peers peers) {
    const std::size_t first = swaps_.size();
    tree().pair_members(peers, random_, swaps_);
    for (auto& swap : std::span(swaps_).subspan(first)) {
      swap = {facility_of(swap.first), facility_of(swap.second)};
    }
    return table_.cost_of(swaps_);
  }

  SwapTable& table_;
  const Clusters& clusters_;
  Random& random_;
  std::vector<int> holders_;  ///< Of each location.
  std::vector<std::pair<int, int>> swaps_;
  bool by_location_ = false;
  ClusterTree::Peers peers_;
  std::vector<double> shares_;
  std::vector<double> weights_;
  std::int64_t change_ = 0;
};

}  // namespace

Clusters find_clusters(const QapInstance& instance) {
  if (instance.size > most_clustered) return {};
  ClusterTree facilities(instance.flow, instance.size);
  if (!facilities.is_widespread()) return {};
  ClusterTree locations(instance.distance, instance.size);
  if (!locations.is_widespread()) return {};
  return {std::move(facilities), std::move(locations)};
}

std::int64_t anneal_clusters(SwapTable& table, const Clusters& clusters, std::int64_t swaps,
                             Random& random, const std::function<bool()>& interrupted) {
  ClusterWalk walk(table, clusters, random);
  std::vector<std::int64_t> costs(sampled_moves);
  for (std::int64_t& cost : costs) {
    const std::int64_t alone = walk.propose();
    cost = std::abs(std::min(alone, walk.extend().value_or(alone)));
  }
  std::ranges::nth_element(costs, costs.begin() + cheap_move);
  const double hot = static_cast<double>(costs[cheap_move]) * least_heat *
                     std::pow(most_heat / least_heat, random.uniform());
  for (int stage = 0; stage < cooling_stages && !interrupted(); ++stage) {
    const double temperature = hot * std::pow(cooling_factor, -stage / (cooling_stages - 1.0));
    const auto passes = [&](std::optional<std::int64_t> cost) {
      return cost && *cost != 0 &&
             static_cast<double>(*cost) < -temperature * std::log(1 - random.uniform());
    };
    double left = static_cast<double>(swaps) / cooling_stages;
    while (left > 0) {
      left -= swaps_per_proposal;
      if (passes(walk.propose()) || passes(walk.extend()))
        left -= static_cast<double>(walk.accept());
    }
  }
  return walk.change();
}

}  // namespace fovea::qap
