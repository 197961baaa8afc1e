#include "fovea/matching/qap.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <numeric>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/run/stop.hpp"
#include "matching/qap/cluster_anneal.hpp"
#include "matching/qap/population.hpp"
#include "matching/qap/swap_table.hpp"
#include "run/scratch_path.hpp"

namespace fovea::matching {
namespace {

/// Bits 0 and 1 of `kind` make a matrix symmetric, bit 2 allows negative entries, and bit 3 makes
/// costs pass 2^53.
QapInstance random_instance(int size, int kind, Random& random) {
  const std::int64_t range = (kind & 8) != 0 ? 40'000'000 : 50;
  const auto matrix = [&](bool symmetric) {
    std::vector<std::int64_t> values(static_cast<std::size_t>(size) * size);
    for (int i = 0; i < size; ++i) {
      for (int j = 0; j < size; ++j) {
        const std::int64_t fresh = random.below(range) - ((kind & 4) != 0 ? range / 2 : 0);
        values[i * size + j] = symmetric && j < i ? values[j * size + i] : fresh;
      }
    }
    return values;
  };
  return {size, matrix((kind & 1) != 0), matrix((kind & 2) != 0)};
}

std::vector<int> locations_in_order(int size) {
  std::vector<int> location(size);
  std::iota(location.begin(), location.end(), 0);
  return location;
}

std::int64_t cheapest_swap_by_trial(const QapInstance& instance, std::vector<int> location) {
  const std::int64_t before = instance.cost(location);
  std::int64_t least = INT64_MAX;
  for (int i = 0; i < instance.size; ++i) {
    for (int j = 0; j < i; ++j) {
      std::swap(location[i], location[j]);
      least = std::min(least, instance.cost(location) - before);
      std::swap(location[i], location[j]);
    }
  }
  return least;
}

QapAssignment solve_on(MPI_Comm comm, const QapInstance& instance, const QapOptions& options,
                       const RunOptions& run_options = {}) {
  Run run(comm, run_options);
  return solve_qap(instance, options, run);
}

TEST(SwapTable, AgreesWithCostsComputedAfresh) {
  Random random(1);
  for (int kind = 0; kind < 16; ++kind) {
    const int size = std::array{2, 5, 16, 17, 35}[kind % 5];
    const QapInstance instance = random_instance(size, kind, random);
    const qap::Couplings couplings = qap::make_couplings(instance);
    EXPECT_EQ(couplings.fits_32_bits, kind < 8);
    const auto table = qap::make_swap_table(couplings);
    auto location = locations_in_order(size);
    random.shuffle(location);
    table->load(location, [] { return false; });
    std::int64_t cost = instance.cost(location);
    for (int step = 0; step < 100; ++step) {
      const int first = random.below(size);
      cost += table->exchange(first, (first + 1 + random.below(size - 1)) % size, 0);
      EXPECT_EQ(cost, instance.cost(table->location())) << kind;
    }
    location.assign(table->location().begin(), table->location().end());
    const std::int64_t least = cheapest_swap_by_trial(instance, location);
    if (size > 2) {
      EXPECT_EQ(table->best(0).value_or(qap::Swap{}).cost, least) << kind;
    }
    std::vector<std::pair<int, int>> swaps;
    for (int first = 0; first < size / 2; ++first) {
      swaps.emplace_back(first, size - 1 - first);
      std::swap(location[first], location[size - 1 - first]);
      EXPECT_EQ(table->cost_of(swaps), instance.cost(location) - cost) << kind;
    }
  }
}

TEST(SwapTable, BansTheWayBackUnlessItAspires) {
  const QapInstance instance{2, {0, 1, 0, 0}, {0, 3, 8, 0}};
  const qap::Couplings couplings = qap::make_couplings(instance);
  const auto table = qap::make_swap_table(couplings);
  table->load(std::vector{0, 1}, [] { return false; });
  EXPECT_EQ(table->exchange(0, 1, 1), 5);
  EXPECT_FALSE(table->best(-5));
  EXPECT_EQ(table->best(-4).value_or(qap::Swap{}).cost, -5);
}

TEST(Qap, FindsTheOptimumOfEveryKindOfInstance) {
  Random random(2);
  for (int kind = 0; kind < 16; ++kind) {
    const QapInstance instance = random_instance(1 + kind % 7, kind, random);
    auto location = locations_in_order(instance.size);
    std::int64_t least = INT64_MAX;
    do {
      least = std::min(least, instance.cost(location));
    } while (std::ranges::next_permutation(location).found);
    const QapAssignment answer = solve_on(MPI_COMM_WORLD, instance, {.effort = Effort::fast});
    EXPECT_EQ(answer.cost, least) << kind;
    EXPECT_EQ(instance.cost(answer.location), least) << kind;
  }
}

TEST(Qap, FindsAPlantedOptimumAmongThirtyFacilities) {
  // With B a renumbered -A, no assignment costs less than minus the sum of A's squares.
  Random random(6);
  QapInstance instance = random_instance(30, 4, random);
  auto planted = locations_in_order(30);
  random.shuffle(planted);
  for (int i = 0; i < 30; ++i) {
    for (int j = 0; j < 30; ++j) {
      instance.distance[planted[i] * 30 + planted[j]] = -instance.flow[i * 30 + j];
    }
  }
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, {}).location, planted);
}

TEST(Qap, GivesThePermutationAndNotItsInverse) {
  const QapInstance instance{3, {0, 5, 2, 5, 0, 1, 2, 1, 0}, {0, 3, 6, 3, 0, 1, 6, 1, 0}};
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, {}), (QapAssignment{34, {1, 2, 0}}));
}

TEST(Qap, EndsWhenNoSwapMatters) {
  const QapInstance flat{4, std::vector<std::int64_t>(16, 1), std::vector<std::int64_t>(16, 2)};
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, flat, {}).cost, 32);
}

/// Renumbers the locations, and returns what it costs to leave each facility where it was.
std::int64_t hide_order(QapInstance& instance, Random& random) {
  const int size = instance.size;
  auto moved = locations_in_order(size);
  random.shuffle(moved);
  const std::vector<std::int64_t> distance = instance.distance;
  for (int k = 0; k < size * size; ++k) {
    instance.distance[moved[k / size] * size + moved[k % size]] = distance[k];
  }
  return instance.cost(moved);
}

/// Flows join the neighbours of a grid, which alone are 1 apart (Drezner's family).
QapInstance grid_instance(int width, int height, Random& random) {
  QapInstance instance = random_instance(width * height, 3, random);
  const int size = instance.size;
  for (int k = 0; k < size * size; ++k) {
    const int i = k / size;
    const int j = k % size;
    const bool touch = std::abs(i / width - j / width) + std::abs(i % width - j % width) == 1;
    instance.flow[k] = touch ? 1 + instance.flow[k] % 10 : 0;
    instance.distance[k] = touch ? 1 : 2 + instance.distance[k] % 9;
  }
  return instance;
}

/// Groups of five with strong flows inside. The weak ones between groups meet the short distances
/// between their places, so by the rearrangement inequality the given order is optimal.
QapInstance grouped_instance(int groups, Random& random) {
  const QapInstance between = random_instance(groups, 3, random);
  QapInstance instance{5 * groups};
  for (int k = 0; k < instance.size * instance.size; ++k) {
    const int one = k / instance.size / 5;
    const int other = k % instance.size / 5;
    const std::int64_t link = between.flow[one * groups + other] / 10;
    const bool is_diagonal = k % (instance.size + 1) == 0;
    instance.flow.push_back(is_diagonal ? 0 : one == other ? 200 : link);
    instance.distance.push_back(is_diagonal ? 0 : one == other ? 1 : 100 - link);
  }
  return instance;
}

TEST(Qap, FindsAGridAmongRandomDistances) {
  Random random(8);
  QapInstance instance = grid_instance(9, 8, random);
  const std::int64_t least = hide_order(instance, random);
  const QapOptions options{.effort = Effort::fast, .replicas = 2};
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, options).cost, least);
  std::swap(instance.flow, instance.distance);
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, options).cost, least);
}

TEST(Qap, MovesWholeClusters) {
  Random random(9);
  QapInstance instance = grouped_instance(14, random);
  const std::int64_t least = hide_order(instance, random);
  EXPECT_EQ(qap::find_clusters(instance).movable(), 2 * 14);
  EXPECT_EQ(qap::find_clusters(random_instance(70, 3, random)).movable(), 0);
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, {.effort = Effort::fast, .replicas = 4}).cost,
            least);
}

TEST(Qap, DoesNotDependOnTheRankCount) {
  Random random(3);
  for (const QapInstance& instance :
       {random_instance(40, 0, random), grouped_instance(6, random), grid_instance(6, 6, random)}) {
    const QapOptions options{.effort = Effort::fast, .replicas = 4};
    EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, options),
              solve_on(MPI_COMM_SELF, instance, options));
  }
}

TEST(Qap, DoesNotDependOnTheVectorUnit) {
  Random random(7);
  for (const int kind : {1, 12}) {
    const QapInstance instance = random_instance(21, kind, random);
    const QapOptions options{.effort = Effort::fast, .replicas = 1};
    const QapAssignment usual = solve_on(MPI_COMM_SELF, instance, options);
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_EQ(solve_on(MPI_COMM_SELF, instance, options), usual) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Qap, KeepsItsStartWhenThereIsNoTime) {
  Random random(4);
  const QapInstance instance = random_instance(20, 3, random);
  const QapAssignment good =
      solve_on(MPI_COMM_WORLD, instance, {.effort = Effort::fast, .replicas = 3});
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance, {.start = good.location}, {.time_limit = 0}), good);
  EXPECT_THROW(solve_on(MPI_COMM_WORLD, instance, {.start = std::vector<int>(20, 1)}), InputError);
}

class QapCheckpoint : public testing::Test {
 protected:
  ScratchPath scratch_;
  std::string path_ = scratch_.path();
  Random random_{5};
  QapInstance instance_ = random_instance(30, 1, random_);
};

TEST_F(QapCheckpoint, AStoppedRunEndsLikeAnUnbrokenOne) {
  const QapOptions options{.effort = Effort::fast, .replicas = 3};
  request_stop();
  EXPECT_THROW(solve_on(MPI_COMM_WORLD, instance_, options, {.checkpoint = path_}), Interrupted);
  EXPECT_EQ(solve_on(MPI_COMM_WORLD, instance_, options, {.checkpoint = path_}),
            solve_on(MPI_COMM_SELF, instance_, options));
}

TEST_F(QapCheckpoint, AStoredPopulationBreedsTheSameChildren) {
  qap::Population original(instance_, 4, {}, random_);
  for (int generation = 0; generation < 3; ++generation) {
    original.select({original.breed(1, random_), original.breed(3, random_)}, 10);
  }
  CheckpointWriter writer(MPI_COMM_WORLD, path_, {});
  original.save(writer);
  writer.commit();
  qap::Population restored(instance_, 4, {}, Random(6));
  restored.load(CheckpointReader(MPI_COMM_WORLD, path_, {}));
  EXPECT_EQ(restored.best(), original.best());
  EXPECT_EQ(restored.counters().swaps, 30);
  for (int place = 0; place < 4; ++place) {
    Random twin = random_;
    EXPECT_EQ(restored.breed(place, twin), original.breed(place, random_));
  }
}

}  // namespace
}  // namespace fovea::matching
