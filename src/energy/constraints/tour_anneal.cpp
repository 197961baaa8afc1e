// In the usual QUBO of a tour, x[step][city] is a permutation, and only successive steps are
// coupled. Reversing or moving a stretch of the tour flips many variables, but changes few terms.

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>

#include "core/random.hpp"
#include "energy/constraints/searches.hpp"
#include "energy/metropolis.hpp"

namespace fovea::constraints {
namespace {

constexpr int fewest_steps = 5;
constexpr int near_cities = 10;
constexpr double work_per_tour_move = 24;

/// A travelling salesman's problem. A path has one more city, the depot, which closes it.
struct TspInstance {
  int steps = 0;
  int cities = 0;
  std::vector<Node> variables;    ///< By step and city.
  std::vector<double> distances;  ///< From the row to the column.
  bool symmetric = true;
  std::vector<std::vector<int>> nearest;
  Cooling cooling;

  [[nodiscard]] Node variable(int step, int city) const { return variables[step * steps + city]; }
  [[nodiscard]] double distance(int from, int to) const { return distances[from * cities + to]; }
};

/// The groups in the order in which the objective chains them, the first again at the end if the
/// chain is closed. Empty if they form no chain.
std::vector<int> chain_of(const SplitQubo& problem, const std::vector<int>& groups) {
  std::vector<int> place_of(problem.size());
  for (int k = 0; k < std::ssize(groups); ++k) {
    for (const auto& member : problem.penalties()[groups[k]].members) place_of[member.variable] = k;
  }
  std::vector<std::set<int>> beside(groups.size());
  for (const Node variable : problem.variables()) {
    std::set<int>& own = beside[place_of[variable]];
    for (const Node other : problem.neighbours(variable)) {
      if (place_of[other] != place_of[variable]) own.insert(place_of[other]);
    }
    if (own.size() > 2) return {};
  }
  auto here =
      static_cast<int>(std::ranges::min_element(beside, {}, &std::set<int>::size) - beside.begin());
  std::vector<int> chain{groups[here]};
  while (!beside[here].empty()) {
    const int next = *beside[here].begin();
    beside[here].erase(next);
    beside[next].erase(here);
    chain.push_back(groups[here = next]);
  }
  const std::size_t closing = chain.front() == chain.back() ? 1 : 0;
  return chain.size() == groups.size() + closing ? chain : std::vector<int>{};
}

void measure_neighbours(TspInstance& tour) {
  std::vector<double> gaps;
  for (int from = 0; from < tour.cities; ++from) {
    std::vector<int> others;
    for (int to = 0; to < tour.cities; ++to) {
      if (to != from) others.push_back(to);
      const double there = tour.distance(from, to);
      tour.symmetric &= std::abs(there - tour.distance(to, from)) <= 1e-6 * std::abs(there);
    }
    std::ranges::stable_sort(others, {}, [&](int to) { return tour.distance(from, to); });
    for (const int to : std::span(others).subspan(1)) {
      gaps.push_back(tour.distance(from, to) - tour.distance(from, others.front()));
    }
    others.resize(std::min<std::size_t>(others.size(), near_cities));
    tour.nearest.push_back(std::move(others));
  }
  // A tour is molten if each city has a few successors within reach, and frozen if hardly any has
  // two.
  tour.cooling = cooling_between(std::move(gaps), tour.cities, 0.05 * tour.cities);
}

/// Distances are those between the first two steps. If other steps differ, the tours found are
/// merely worse than those of the other anneals.
TspInstance salesman_of(const SplitQubo& problem, const std::vector<int>& chain,
                        const std::vector<int>& cities) {
  const auto steps = static_cast<int>(cities.size());
  const bool closed = chain.size() > cities.size();
  TspInstance tour{steps, closed ? steps : steps + 1};
  for (int step = 0; step < steps; ++step) {
    for (const int city : cities) tour.variables.push_back(problem.cell(chain[step], city));
  }
  tour.distances.resize(static_cast<std::size_t>(tour.cities) * tour.cities);
  for (int from = 0; from < steps; ++from) {
    for (int to = 0; to < steps; ++to) {
      tour.distances[from * tour.cities + to] =
          problem.coupling(tour.variable(0, from), tour.variable(1, to));
    }
    if (closed) continue;
    const auto term = [&](int step) { return problem.linear()[tour.variable(step, from)]; };
    tour.distances[steps * tour.cities + from] = term(0) - term(1);
    tour.distances[from * tour.cities + steps] = term(steps - 1) - term(1);
  }
  measure_neighbours(tour);
  return tour;
}

class TourAnneal final : public BitAnneal {
 public:
  TourAnneal(std::shared_ptr<const TspInstance> tour, const Bits& from, double depth,
             std::uint64_t key)
      : shared_(std::move(tour)),
        tour_(*shared_),
        cooling_(tour_.cooling.from(depth)),
        random_(key),
        order_(tour_.cities),
        place_(tour_.cities) {
    std::iota(order_.begin(), order_.end(), 0);
    random_.shuffle(order_);
    for (int k = 0; k < tour_.steps * tour_.steps && !from.empty(); ++k) {
      if (from[tour_.variables[k]] == 0) continue;
      std::iter_swap(order_.begin() + k / tour_.steps, std::ranges::find(order_, k % tour_.steps));
    }
    for (int k = 0; k < tour_.cities; ++k) place_[order_[k]] = k;
    best_ = order_;
  }

  std::int64_t advance(double progress, double work) override {
    const double temperature = cooling_.at(progress);
    const auto moves = static_cast<std::int64_t>(work / work_per_tour_move) + 1;
    for (std::int64_t k = 0; k < moves; ++k) {
      const int city = random_.below(tour_.cities);
      const int near = near_to(city);
      const double limit = temperature * noise_[random_() >> (64 - noise_bits)];
      if (near == after(city)) continue;
      if (tour_.symmetric && k % 2 == 0) {
        try_two_opt(city, near, k % 4 == 0, limit);
      } else {
        try_or_opt(city, near, limit);
      }
      if (length_ >= best_length_) continue;
      best_length_ = length_;
      best_ = order_;
    }
    return moves;
  }

  Bits best() override {
    if (tour_.cities > tour_.steps) {
      std::rotate(best_.begin(), std::ranges::find(best_, tour_.steps) + 1, best_.end());
    }
    Bits x(tour_.variables.size());
    for (int step = 0; step < tour_.steps; ++step) x[tour_.variable(step, best_[step])] = 1;
    return x;
  }

 private:
  [[nodiscard]] int wrapped(int place) const {
    return place - (place >= tour_.cities ? tour_.cities : 0);
  }
  [[nodiscard]] int after(int city) const { return order_[wrapped(place_[city] + 1)]; }
  [[nodiscard]] int before(int city) const {
    return order_[wrapped(place_[city] + tour_.cities - 1)];
  }
  [[nodiscard]] int steps_between(int from, int to) const {
    return wrapped(place_[to] - place_[from] + tour_.cities);
  }

  /// Now and then any other city, since clusters are not among each other's nearest.
  int near_to(int city) {
    const std::vector<int>& nearest = tour_.nearest[city];
    const std::size_t draw = random_.below(nearest.size() + 1);
    return draw < nearest.size() ? nearest[draw]
                                 : wrapped(city + 1 + random_.below(tour_.cities - 1));
  }

  void reverse(int first_place, int count) {
    for (int k = 0; k < count / 2; ++k) {
      const int a = wrapped(first_place + k);
      const int b = wrapped(first_place + count - 1 - k);
      std::swap(order_[a], order_[b]);
      place_[order_[a]] = a;
      place_[order_[b]] = b;
    }
  }

  /// Joins a to c, and their successors (or predecessors) to each other.
  void try_two_opt(int a, int c, bool forwards, double limit) {
    if (!forwards) std::tie(a, c) = std::pair(before(a), before(c));
    const int b = after(a);
    const int d = after(c);
    const double change =
        tour_.distance(a, c) + tour_.distance(b, d) - tour_.distance(a, b) - tour_.distance(c, d);
    if (change > limit) return;
    length_ += change;
    reverse(place_[b], steps_between(a, c));
  }

  /// a [b..c] [d..e] f becomes a [d..e] [b..c] f, where f is near to c.
  void try_or_opt(int a, int d, double limit) {
    const int b = after(a);
    const int c = before(d);
    const int f = near_to(c);
    const int first = steps_between(b, d);
    const int both = f == b ? 0 : steps_between(b, f);
    if (both <= first) return;
    const int e = before(f);
    const double change = tour_.distance(a, d) + tour_.distance(e, b) + tour_.distance(c, f) -
                          tour_.distance(a, b) - tour_.distance(c, d) - tour_.distance(e, f);
    if (change > limit) return;
    length_ += change;
    const int start = place_[b];
    reverse(start, both);
    reverse(start, both - first);
    reverse(wrapped(start + both - first), first);
  }

  std::shared_ptr<const TspInstance> shared_;
  const TspInstance& tour_;
  Cooling cooling_;
  Random random_;
  const float* noise_ = exponential_noise();
  std::vector<int> order_;
  std::vector<int> place_;
  double length_ = 0;  ///< Above that of the first tour.
  std::vector<int> best_;
  double best_length_ = 0;
};

}  // namespace

BitAnnealer tour_annealer(const SplitQubo& problem) {
  const std::vector<Permutation> permutations = permutations_in(problem);
  if (permutations.size() != 1) return {};
  auto [steps, cities] = permutations.front();
  const auto count = std::ssize(steps);
  if (count < fewest_steps || count * count != problem.size()) return {};
  std::vector<int> chain = chain_of(problem, steps);
  if (chain.empty()) {
    std::swap(steps, cities);
    chain = chain_of(problem, steps);
  }
  if (chain.empty()) return {};
  return [tour = std::make_shared<const TspInstance>(salesman_of(problem, chain, cities))](
             const Bits& from, double depth, std::uint64_t key) {
    return std::make_unique<TourAnneal>(tour, from, depth, key);
  };
}

}  // namespace fovea::constraints
