#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>
#include <map>
#include <numeric>

#include "energy/problems.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

/// A QUBO with the usual penalties, whose variables are shuffled.
class Penalised {
 public:
  Penalised(Node size, std::uint64_t seed) : random(seed), order_(size) {
    std::iota(order_.begin(), order_.end(), 0);
    random.shuffle(order_);
    known.linear.resize(size);
  }

  void add(Node i, Node j, double weight) {
    known.products.push_back({order_[i], order_[j], weight});
  }

  /// Adds strength (w'x - target)^2 on every `stride`-th variable from `first` on.
  void require(Node first, Node stride, const std::vector<double>& weights, double target,
               double strength) {
    for (Node i = 0; i < std::ssize(weights); ++i) {
      const Node variable = first + i * stride;
      add(variable, variable, strength * weights[i] * (weights[i] - 2 * target));
      for (Node j = 0; j < i; ++j) {
        add(variable, first + j * stride, 2 * strength * weights[i] * weights[j]);
      }
    }
    offset += strength * target * target;
  }

  void require_permutation(Node size, double strength) {
    for (Node k = 0; k < size; ++k) {
      require(k * size, 1, std::vector(size, 1.0), 1, strength);
      require(k, size, std::vector(size, 1.0), 1, strength);
    }
  }

  [[nodiscard]] Relaxed solve(const RelaxOptions& options = {.sweeps = 1000}) const {
    EXPECT_EQ(answer_to(known.on(MPI_COMM_WORLD), {.sweeps = 16}),
              answer_to(known.on(MPI_COMM_SELF), {.sweeps = 16}));
    Run run(MPI_COMM_WORLD, {.on_message = [](Severity, std::string_view) {}});
    return relax(known.on(MPI_COMM_WORLD), options, run);
  }

  Random random;
  KnownProblem known{Domain::binary};
  double offset = 0;

 private:
  std::vector<Node> order_;
};

TEST(Constraints, CitiesOnACircleAreVisitedInTurn) {
  constexpr Node cities = 16;
  Penalised tour(cities * cities, 1);
  std::vector<double> angles(cities);
  for (double& angle : angles) angle = tour.random.uniform(0, 6.28);
  const auto chord = [&](Node a, Node b) {
    return std::abs(std::sin((angles[a] - angles[b]) / 2));
  };
  for (Node k = 0; k < cities * cities; ++k) {
    for (Node next = 0; next < cities; ++next) {
      tour.add(k, (k / cities + 1) % cities * cities + next, chord(k % cities, next));
    }
  }
  tour.require_permutation(cities, 1.25);
  std::ranges::sort(angles);
  double shortest = 0;
  for (Node k = 0; k < cities; ++k) shortest += chord(k, (k + 1) % cities);
  const Relaxed answer = tour.solve();
  EXPECT_EQ(answer.constraints.kinds, "1 x permutation of 16");
  EXPECT_EQ(answer.constraints.broken, 0);
  EXPECT_NEAR(answer.energy + tour.offset, shortest, 1e-9);
}

TEST(Constraints, AKnapsackReachesTheOptimumOfDynamicProgramming) {
  constexpr Node items = 40;
  constexpr int capacity = 500;
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    Penalised knapsack(items + 6, seed);
    std::vector<double> weights;
    std::vector<double> best(capacity + 1);
    for (Node item = 0; item < items; ++item) {
      const int weight = 1 + knapsack.random.below(50);
      const double value = 1 + knapsack.random.below(50);
      for (int room = capacity; room >= weight; --room) {
        best[room] = std::max(best[room], best[room - weight] + value);
      }
      weights.push_back(weight);
      knapsack.add(item, item, -value);
    }
    weights.insert(weights.end(), {1, 2, 4, 8, 16, 32});
    knapsack.require(0, 1, weights, capacity, 51);
    const Relaxed answer = knapsack.solve({});
    EXPECT_EQ(answer.constraints.kinds, "1 x weighted sum of 40 with 6 slack bits");
    EXPECT_EQ(answer.constraints.broken, 0);
    EXPECT_EQ(answer.energy + knapsack.offset, -best.back());
  }
}

TEST(Constraints, APlantedDenseSubsetIsChosen) {
  constexpr Node size = 80;
  constexpr Node chosen = 10;
  Penalised choice(size, 2);
  for (Node i = 0; i < size; ++i) {
    for (Node j = 0; j < i; ++j) choice.add(i, j, i < chosen ? -100 : -choice.random.below(100));
  }
  choice.require(0, 1, std::vector(size, 1.0), chosen, 1000);
  const Relaxed answer = choice.solve();
  EXPECT_EQ(answer.constraints.kinds, "1 x choice of 10 among 80");
  EXPECT_EQ(answer.energy + choice.offset, -50 * chosen * (chosen - 1));
}

TEST(Constraints, APlantedColouringHasNoConflict) {
  constexpr Node nodes = 60;
  constexpr Node colours = 4;
  Penalised colouring(nodes * colours, 3);
  for (Node i = 0; i < nodes; ++i) {
    colouring.require(i * colours, 1, std::vector(colours, 1.0), 1, 4);
    for (Node j = 0; j < i; ++j) {
      if (i % colours == j % colours || colouring.random.uniform() > 0.2) continue;
      for (Node k = 0; k < colours; ++k) colouring.add(i * colours + k, j * colours + k, 1);
    }
  }
  const Relaxed answer = colouring.solve();
  EXPECT_EQ(answer.constraints.kinds, "60 x choice of 1 among 4");
  EXPECT_EQ(answer.energy + colouring.offset, 0);
}

TEST(Constraints, APenaltyThatIsTooWeakIsBrokenAndSaysSo) {
  Penalised weak(12, 4);
  weak.require(0, 1, std::vector(12, 1.0), 1, 1);
  for (const Node eager : {0, 1}) weak.add(eager, eager, -10);
  const Relaxed answer = weak.solve();
  EXPECT_EQ(answer.energy, weak.known.brute_force());
  EXPECT_EQ(answer.constraints.found, 1);
  EXPECT_EQ(answer.constraints.broken, 1);
}

TEST(Constraints, AnAssignmentThatWeakPenaltiesLeaveUnfinishedIsNoPermutation) {
  constexpr Node size = 10;
  Penalised weak(size * size, 5);
  for (Node k = 0; k < size * size; ++k) weak.add(k, k, 1 + weak.random.below(100));
  weak.require_permutation(size, 3);
  const std::string kinds = weak.solve().constraints.kinds;
  EXPECT_THAT(kinds, testing::HasSubstr("left empty"));
  EXPECT_THAT(kinds, testing::Not(testing::HasSubstr("permutation")));
}

TEST(Constraints, CrossingCountsAreToldApartWithAndWithoutSlack) {
  constexpr Node people = 8;
  constexpr Node days = 12;
  for (const Node slack : {0, 2}) {
    Penalised roster(people * (days + slack), 7);
    for (Node person = 0; person < people; ++person) {
      const Node first = person * (days + slack);
      for (Node k = first; k < first + days; ++k) roster.add(k, k, roster.random.below(20));
      roster.require(first, 1, std::vector(days + slack, 1.0), slack == 0 ? 6 : 7, 50);
    }
    for (Node day = 0; day < days; ++day) {
      roster.require(day, days + slack, std::vector(people, 1.0), 4, 50);
    }
    const Relaxed answer = roster.solve();
    EXPECT_EQ(answer.constraints.kinds,
              slack == 0 ? "20 x choice of 4-6 among 8-12" : "20 x choice of 4-7 among 8-14");
    EXPECT_EQ(answer.constraints.broken, 0);
  }
}

TEST(Constraints, ASquareTableSharesItsCountsEvenly) {
  constexpr Node size = 10;
  Penalised table(size * size, 8);
  for (Node k = 0; k < size * size; ++k) table.add(k, k, table.random.below(20));
  for (Node k = 0; k < size; ++k) {
    table.require(k * size, 1, std::vector(size, 1.0), 3, 40);
    table.require(k, size, std::vector(size, 1.0), 3, 40);
  }
  const Relaxed answer = table.solve();
  EXPECT_EQ(answer.constraints.kinds, "20 x choice of 3 among 10");
  EXPECT_EQ(answer.constraints.broken, 0);
}

/// 200 sets of the 20 elements, as bits, of which the first five are a partition.
std::vector<unsigned> random_sets(Random& random) {
  std::vector<unsigned> sets;
  for (int k = 0; k < 200; ++k) {
    unsigned set = k < 5 ? 15U << 4 * k : 0;
    for (int left = k < 5 ? 0 : 2 + random.below(3); left > 0; --left)
      set |= 1U << random.below(20);
    sets.push_back(set);
  }
  return sets;
}

/// The least cost of disjoint sets that cover all, or if `packs` any, of the elements `left`.
double cheapest_sets(const std::vector<unsigned>& sets, const std::vector<double>& costs,
                     bool packs, unsigned left, std::map<unsigned, double>& known) {
  if (left == 0) return 0;
  if (known.contains(left)) return known[left];
  const unsigned first = left & -left;
  double best = packs ? cheapest_sets(sets, costs, packs, left ^ first, known) : 1e9;
  for (std::size_t k = 0; k < sets.size(); ++k) {
    if ((sets[k] & first) == 0 || (sets[k] & ~left) != 0) continue;
    best = std::min(best, costs[k] + cheapest_sets(sets, costs, packs, left ^ sets[k], known));
  }
  return known[left] = best;
}

TEST(Constraints, SetPartitioningAndPackingReachTheOptimumOfDynamicProgramming) {
  constexpr double strength = 200;
  for (const bool packs : {false, true}) {
    Penalised problem(200, 6);
    const std::vector<unsigned> sets = random_sets(problem.random);
    std::vector<double> costs(sets.size());
    for (Node i = 0; i < std::ssize(sets); ++i) {
      const int size = std::popcount(sets[i]);
      costs[i] = (packs ? -size : size) * (5 + problem.random.below(15));
      problem.add(i, i, costs[i] - (packs ? 0 : strength * size));
      for (Node j = 0; j < i; ++j) {
        const int shared = std::popcount(sets[i] & sets[j]);
        if (shared > 0) problem.add(i, j, 2 * strength * shared);
      }
    }
    std::map<unsigned, double> known;
    const Relaxed answer = problem.solve({});
    EXPECT_EQ(answer.constraints.found, 20);
    EXPECT_EQ(answer.constraints.broken, 0);
    EXPECT_EQ(answer.energy + (packs ? 0 : 20 * strength),
              cheapest_sets(sets, costs, packs, (1U << 20) - 1, known));
  }
}

TEST(Constraints, LongDistancesDoNotHideAPermutation) {
  constexpr Node cities = 24;
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    Penalised tour(cities * cities, seed);
    std::vector<std::array<double, 2>> places(cities);
    for (auto& place : places) place = {tour.random.uniform(), tour.random.uniform()};
    double longest = 0;
    for (Node k = 0; k < cities * cities; ++k) {
      for (Node next = 0; next < cities; ++next) {
        const auto [x, y] = places[k % cities];
        const double distance =
            std::round(1000 * std::hypot(x - places[next][0], y - places[next][1]));
        tour.add(k, (k / cities + 1) % cities * cities + next, distance);
        longest = std::max(longest, distance);
      }
    }
    tour.require_permutation(cities, longest);
    fovea::Run run(MPI_COMM_SELF, {.on_message = [](Severity, std::string_view) {}});
    EXPECT_EQ(relax(tour.known.on(MPI_COMM_SELF), {.sweeps = 1}, run).constraints.kinds,
              "1 x permutation of 24");
  }
}

TEST(Constraints, RandomCouplingsShowNone) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    KnownProblem known = random_problem(seed % 3 == 0 ? Domain::spin : Domain::binary, 50,
                                        0.08 * static_cast<double>(seed + 1), seed);
    for (auto& term : known.products) term.weight = std::round(term.weight * 30);
    fovea::Run run(MPI_COMM_SELF);
    EXPECT_EQ(relax(known.on(MPI_COMM_SELF), {.sweeps = 1}, run).constraints.found, 0) << seed;
  }
}

TEST(Constraints, AnObjectiveThatLooksLikeAPenaltyIsNotCalledBroken) {
  Random random(1);
  for (const Node size : {9, 21, 40}) {
    KnownProblem cut{Domain::spin, std::vector<double>(size)};
    KnownProblem portfolio{Domain::binary};
    for (Node i = 0; i < size; ++i) {
      portfolio.linear.push_back(-random.uniform(100, 900));
      for (Node j = 0; j < i; ++j) {
        cut.products.push_back({i, j, 1});
        portfolio.products.push_back({i, j, random.uniform(80, 100)});
      }
    }
    for (const KnownProblem& known : {cut, portfolio}) {
      fovea::Run run(MPI_COMM_SELF);
      EXPECT_EQ(relax(known.on(MPI_COMM_SELF), {.sweeps = 16}, run).constraints.broken, 0) << size;
    }
  }
}

TEST(DenseSearch, FindsAPlantedGroundStateWithWholeAndRealCouplings) {
  for (const bool whole : {true, false}) {
    // Every coupling agrees with the planted state, so no state is lower.
    KnownProblem known = random_problem(Domain::spin, 800, 1, 1);
    double lowest = 0;
    for (auto& term : known.products) {
      const double size = whole ? std::ceil(std::abs(term.weight)) : std::abs(term.weight);
      term.weight = (term.i % 3 == 0) == (term.j % 3 == 0) ? -size : size;
      lowest -= size;
    }
    EXPECT_NEAR(answer_to(known.on(MPI_COMM_WORLD), {.sweeps = 8}).energy, lowest, 1e-6);
  }
}

std::vector<VariableValue> share_of(const std::vector<double>& values) {
  std::vector<VariableValue> share;
  for (Node k = rank_of(MPI_COMM_WORLD); k < std::ssize(values); k += size_of(MPI_COMM_WORLD)) {
    share.push_back({k, values[k]});
  }
  return share;
}

TEST(Start, IsNeverMadeWorse) {
  for (const Domain domain : {Domain::spin, Domain::binary}) {
    const Quadratic problem = random_problem(domain, 500, 0.03, 1).on(MPI_COMM_WORLD);
    const Answer good = answer_to(problem, {.sweeps = 1000});
    for (RelaxOptions options : {RelaxOptions{}, RelaxOptions{.kinetic = hopfield_kinetic()}}) {
      options.sweeps = 1;
      EXPECT_GT(answer_to(problem, options).energy, good.energy + 1e-6);
      options.start = share_of(good.values);
      EXPECT_LE(answer_to(problem, options).energy, good.energy + 1e-9);
    }
  }
}

TEST(Start, ACueRecallsItsPattern) {
  constexpr Node size = 60;
  Random random(5);
  std::vector<std::vector<double>> patterns(3, std::vector<double>(size));
  KnownProblem hebbian{Domain::continuous, std::vector<double>(size)};
  for (auto& pattern : patterns) {
    for (Node i = 0; i < size; ++i) {
      pattern[i] = 2 * random.below(2) - 1;
      for (Node j = 0; j < i; ++j)
        hebbian.products.push_back({i, j, -pattern[i] * pattern[j] / 10});
    }
  }
  for (const auto& pattern : patterns) {
    const auto cue = share_of({pattern.begin(), pattern.begin() + size / 2});
    EXPECT_THAT(answer_to(hebbian.on(MPI_COMM_WORLD), {.start = cue}).values,
                testing::Pointwise(testing::DoubleNear(0.1), pattern));
  }
}

TEST(Start, MustBeAStateOfTheProblem) {
  const Quadratic problem = random_problem(Domain::binary, 3, 1, 2).on(MPI_COMM_WORLD);
  for (const std::vector<double>& values : {std::vector{1., 0.}, {1, 0, -1}, {1, 0, 1, 1}}) {
    EXPECT_THROW(answer_to(problem, {.start = share_of(values)}), InputError);
  }
}

TEST(Target, EndsTheSearchOnceItIsReached) {
  KnownProblem known = random_problem(Domain::binary, 14, 0.9, 2);
  for (const bool maximize : {false, true}) {
    known.maximize = maximize;
    const double optimum = known.brute_force();
    int rounds = 0;
    RelaxOptions watched{.sweeps = 2000, .target = optimum * (1 - 1e-9)};
    watched.observe = [&](const Snapshot& /*now*/) { ++rounds; };
    EXPECT_NEAR(answer_to(known.on(MPI_COMM_WORLD), watched).energy, optimum, 1e-9);
    EXPECT_LE(rounds, 2);
  }
}

TEST(Solutions, AreTheLowestStatesOfAllByEnumeration) {
  constexpr Node size = 11;
  constexpr int wanted = 20;
  for (std::uint64_t seed = 2; seed <= 12; seed += 2) {
    const KnownProblem known = random_problem(Domain::binary, size, seed < 8 ? 0.8 : 0.2, seed);
    std::vector<double> expected;
    std::vector<double> x(size);
    for (unsigned bits = 0; bits < 1U << size; ++bits) {
      for (Node i = 0; i < size; ++i) x[i] = bits >> i & 1;
      expected.push_back(known.value(x));
    }
    std::ranges::sort(expected);
    expected.resize(wanted);
    fovea::Run run(MPI_COMM_WORLD);
    const Relaxed found = relax(known.on(MPI_COMM_WORLD), {.solutions = wanted}, run);
    std::vector<double> energies{found.energy};
    for (const Solution& other : found.others) energies.push_back(other.energy);
    EXPECT_THAT(energies, testing::Pointwise(testing::DoubleNear(1e-9), expected)) << seed;
  }
}

}  // namespace
}  // namespace fovea
