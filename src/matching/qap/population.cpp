#include "matching/qap/population.hpp"

#include <algorithm>
#include <numeric>

namespace fovea::qap {
namespace {

constexpr double least_difference = 0.25;  ///< Share of facilities in which two members differ.
constexpr int stale_generations = 12;      ///< An era ends after as many without a gain.
constexpr double first_swaps_per_facility = 1.5;
constexpr double swaps_growth = 3;
constexpr double most_swaps_per_facility = 200;

std::vector<int> random_order(int size, Random& random) {
  std::vector<int> order(size);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  return order;
}

bool much_alike(const QapAssignment& one, const QapAssignment& other) {
  const auto differences =
      std::inner_product(one.location.begin(), one.location.end(), other.location.begin(), 0,
                         std::plus{}, std::not_equal_to{});
  return differences <= least_difference * static_cast<double>(one.location.size());
}

/// The facilities, led by those that a child inherits together: they stand near one location, or
/// have most to do with one facility, or are any at all.
std::vector<int> inheritance_order(const QapInstance& instance, const std::vector<int>& parent,
                                   Random& random) {
  std::vector<int> order = random_order(instance.size, random);
  const std::size_t centre = random.below(order.size()) * order.size();
  const int way = random.below(3);
  if (way == 1) {
    std::ranges::stable_sort(order, {},
                             [&](int k) { return instance.distance[centre + parent[k]]; });
  } else if (way == 2) {
    std::ranges::stable_sort(order, {}, [&](int k) { return instance.flow[centre + k]; });
  }
  return order;
}

/// Half of the facilities follow the mother, and the rest follow either parent where they can.
std::vector<int> cross(const QapInstance& instance, const std::vector<int>& mother,
                       const std::vector<int>& father, Random& random) {
  const std::vector<int> order = inheritance_order(instance, mother, random);
  std::vector<int> child(instance.size, -1);
  std::vector<bool> taken(instance.size);
  const auto inherit = [&](const std::vector<int>& parent, std::span<const int> facilities) {
    for (const int facility : facilities) {
      if (child[facility] >= 0 || taken[parent[facility]]) continue;
      child[facility] = parent[facility];
      taken[parent[facility]] = true;
    }
  };
  inherit(mother, std::span(order).first(order.size() / 2));
  inherit(father, order);
  inherit(mother, order);
  auto homeless = child.begin();
  for (const int location : random_order(instance.size, random)) {
    if (taken[location]) continue;
    homeless = std::find(homeless, child.end(), -1);
    *homeless = location;
  }
  return child;
}

}  // namespace

Population::Population(const QapInstance& instance, int capacity, std::vector<int> start,
                       Random random)
    : instance_(instance), capacity_(capacity) {
  best_.location = start.empty() ? random_order(instance.size, random) : std::move(start);
  best_.cost = instance.cost(best_.location);
}

QapAssignment Population::breed(int place, Random& random) const {
  if (counters_.generations == 0 && place == 0) return best_;
  const auto members = static_cast<int>(members_.size());
  std::vector<int> child;
  if (place >= members || members < 2) {
    child = random_order(instance_.size, random);
  } else {
    const int mate = (place + 1 + random.below(members - 1)) % members;
    child = cross(instance_, members_[place].location, members_[mate].location, random);
  }
  return {instance_.cost(child), child};
}

std::int64_t Population::swaps_per_child() const {
  const double per_facility = first_swaps_per_facility * std::pow(swaps_growth, counters_.eras);
  return std::llround(std::min(per_facility, most_swaps_per_facility) * instance_.size);
}

void Population::select(const std::vector<QapAssignment>& children, std::int64_t swaps) {
  std::vector<QapAssignment> pool = std::move(members_);
  const std::int64_t cost_before = pool.empty() ? INT64_MAX : pool.front().cost;
  pool.insert(pool.end(), children.begin(), children.end());
  std::ranges::stable_sort(pool, {}, &QapAssignment::cost);
  members_.clear();
  for (QapAssignment& candidate : pool) {
    // Equal costs give away mirror images and twins that have traded places.
    const auto rival = [&](const QapAssignment& member) {
      return member.cost == candidate.cost || much_alike(member, candidate);
    };
    if (std::ssize(members_) < capacity_ && std::ranges::none_of(members_, rival)) {
      members_.push_back(std::move(candidate));
    }
  }
  const QapAssignment& leader = members_.front();
  ++counters_.generations;
  counters_.swaps += swaps;
  counters_.stale = leader.cost < cost_before ? 0 : counters_.stale + 1;
  if (leader.cost < best_.cost) {
    best_ = leader;
    counters_.confirmations = 0;
  }
  if (counters_.stale < stale_generations) return;
  ++counters_.eras;
  if (leader.cost == best_.cost) ++counters_.confirmations;
  members_.clear();
}

void Population::save(CheckpointWriter& checkpoint) const {
  checkpoint.put("qap.counters", counters_);
  checkpoint.put_array("qap.best", flatten({best_}));
  checkpoint.put_array("qap.members", flatten(members_));
}

void Population::load(const CheckpointReader& checkpoint) {
  counters_ = checkpoint.get<Counters>("qap.counters");
  best_ = unflatten(checkpoint.get_array<std::int64_t>("qap.best"), instance_.size).at(0);
  members_ = unflatten(checkpoint.get_array<std::int64_t>("qap.members"), instance_.size);
}

std::vector<std::int64_t> flatten(const std::vector<QapAssignment>& assignments) {
  std::vector<std::int64_t> words;
  for (const QapAssignment& assignment : assignments) {
    words.push_back(assignment.cost);
    words.insert(words.end(), assignment.location.begin(), assignment.location.end());
  }
  return words;
}

std::vector<QapAssignment> unflatten(const std::vector<std::int64_t>& words, int size) {
  std::vector<QapAssignment> assignments;
  for (auto word = words.begin(); words.end() - word > size; word += size + 1) {
    assignments.push_back({*word, {word + 1, word + 1 + size}});
  }
  return assignments;
}

}  // namespace fovea::qap
