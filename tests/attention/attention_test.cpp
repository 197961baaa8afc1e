#include "fovea/attention/attention.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "attention/rolling.hpp"
#include "attention/selection.hpp"
#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

TEST(Attention, IndependentTakesTheLargestBenefitsAndBreaksTiesByScatteredId) {
  constexpr Node total = 200;
  for (const Node count : {1, 7, 60, 199}) {
    const auto benefit = [&](Node id) { return static_cast<float>(keyed_bits(count, id) % 9); };
    Benefits benefits(Partition::even(MPI_COMM_WORLD, total));
    const Partition& units = benefits.units();
    for (Node unit = 0; unit < units.owned(); ++unit) {
      benefits.set(unit, benefit(units.first() + unit));
    }
    Window window = make_attention(MPI_COMM_WORLD, {.count = count})->choose(benefits);
    for (Node& unit : window.units) unit += units.first();

    std::vector<Node> expected(total);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::sort(expected, {}, [&](Node id) {
      return std::pair(-benefit(id), static_cast<std::uint32_t>(id) * id_scatter);
    });
    expected.resize(count);
    std::erase_if(expected, [&](Node id) { return benefit(id) == 0; });
    std::ranges::sort(expected);
    EXPECT_EQ(all_gather(MPI_COMM_WORLD, window.units), expected);
  }
}

Benefits benefits_of(Node total, Node block, const std::function<double(Node)>& benefit) {
  Benefits benefits(Partition::even(MPI_COMM_WORLD, total, block));
  for (Node unit = 0; unit < benefits.units().owned(); ++unit) {
    benefits.set(unit, static_cast<float>(benefit(benefits.units().first() + unit)));
  }
  return benefits;
}

TEST(Attention, AWindowOfEqualBenefitsIsSharedEvenlyByTheRanks) {
  Benefits benefits = benefits_of(6000, 1, [](Node) { return 1; });
  const Window window = make_attention(MPI_COMM_WORLD, {.count = 600})->choose(benefits);
  EXPECT_NEAR(window.units.size(), 600.0 / size_of(MPI_COMM_WORLD), 5);
}

std::vector<Node> chosen(Attention& attention, Benefits& benefits) {
  Window window = attention.choose(benefits);
  for (Node& unit : window.units) unit += benefits.units().first();
  return all_gather(MPI_COMM_WORLD, window.units);
}

std::vector<Node> chosen(const AttentionOptions& options, Benefits& benefits) {
  return chosen(*make_attention(MPI_COMM_WORLD, options), benefits);
}

TEST(Attention, JumpingFollowsTheBlocksSumsAsTheyChange) {
  Benefits benefits = benefits_of(18, 4, [](Node id) { return id == 1 ? 3 : id / 4 == 2 ? 1 : 0; });
  const AttentionOptions one{.kind = AttentionKind::jumping, .share = 0, .block = 4, .windows = 1};
  EXPECT_EQ(chosen(one, benefits), (std::vector<Node>{8, 9, 10, 11}));
  if (benefits.units().owns(17)) benefits.set(17 - benefits.units().first(), 5);
  EXPECT_EQ(chosen(one, benefits), (std::vector<Node>{16, 17}));
  AttentionOptions two = one;
  two.windows = 2;
  EXPECT_EQ(chosen(two, benefits), (std::vector<Node>{8, 9, 10, 11, 16, 17}));
}

TEST(Attention, AnOpenWindowWidensWithTheActivity) {
  const AttentionOptions open{.share = 0};
  Benefits everywhere = benefits_of(20, 1, [](Node id) { return 1 + id % 3; });
  EXPECT_EQ(chosen(open, everywhere).size(), 20U);
  Benefits local = benefits_of(20, 1, [](Node id) { return id == 7 ? 1 : 1e-6; });
  EXPECT_EQ(chosen(open, local), std::vector<Node>{7});
}

TEST(Attention, NeuralControlEndsWhereExactControlDoes) {
  for (int trial = 0; trial < 24; ++trial) {
    Random random(trial);
    const double spread = std::pow(10, random.uniform(-5, 1));
    const bool ties = trial % 8 == 7;
    Benefits benefits = benefits_of(96, 4, [&](Node id) {
      Random own(keyed_bits(trial, id));
      return ties ? own.below(3) : std::exp(spread * own.normal());
    });
    AttentionOptions options{
        .kind = trial % 2 == 0 ? AttentionKind::jumping : AttentionKind::independent,
        .count = 1 + random.below(90),
        .block = 4,
        .limiter = trial % 3 == 0 ? 0.5 : 0};
    const std::vector<Node> exact = chosen(options, benefits);
    options.control = Control::neural;
    EXPECT_EQ(chosen(options, benefits), exact) << "trial " << trial;
  }
}

TEST(Grid, NumbersEveryCellOnce) {
  for (const Point sides : {Point{37, 1, 1}, Point{9, 21, 1}, Point{5, 11, 7}}) {
    const Grid grid(sides, 64);
    for (Node id = 0; id < grid.cells(); ++id) {
      const Point point = grid.point(id);
      for (int axis = 0; axis < 3; ++axis) EXPECT_LT(point[axis], sides[axis]);
      EXPECT_EQ(grid.id_of_cell((point[2] * sides[1] + point[1]) * sides[0] + point[0]), id);
    }
  }
}

TEST(Rolling, ARollReassignsOnlyAFace) {
  const Grid grid({12, 11, 10}, 64);
  const Point sides{4, 3, 5};
  RollingWindow window(grid, sides);
  Point corner{4, 4, 3};
  window.move_to(corner);
  for (const int move : {0, 1, 2, 3, 5, 4, 4, 0}) {
    const std::vector<Node> before(window.played().begin(), window.played().end());
    corner[move % 3] += move < 3 ? 1 : -1;
    window.move_to(corner);
    Node reassigned = 0;
    for (std::size_t k = 0; k < before.size(); ++k) {
      reassigned += before[k] != window.played()[k] ? 1 : 0;
      EXPECT_TRUE(window.contains(grid.point(window.played()[k])));
    }
    EXPECT_EQ(reassigned, 4 * 3 * 5 / sides[move % 3]);
  }
}

TEST(Rolling, ClimbsASlopeSlowerUnderALimiterAndJumpsWhenSpent) {
  const Grid line({200, 1, 1}, 4);
  Benefits slope = benefits_of(200, 4, [](Node id) { return id < 100 ? 0 : id - 80; });
  const auto first_after_a_round = [&](double position, double limiter) {
    const auto attention = make_attention(MPI_COMM_WORLD, {.kind = AttentionKind::rolling,
                                                           .count = 16,
                                                           .block = 4,
                                                           .limiter = limiter,
                                                           .grid = line});
    attention->recall(std::vector{position, 0.0, 0.0});
    return chosen(*attention, slope).at(0);
  };
  EXPECT_EQ(first_after_a_round(120.4, 0), 124);
  EXPECT_EQ(first_after_a_round(120.4, 1), 120);
  EXPECT_EQ(first_after_a_round(10.4, 0), 184);
}

TEST(Rolling, SeveralWindowsTakeDifferentPeaks) {
  const Grid grid({32, 32, 1}, 16);
  const std::vector peaks{grid.id({9, 9, 0}), grid.id({25, 20, 0})};
  Benefits benefits = benefits_of(grid.cells(), 16, [&](Node id) {
    return static_cast<double>(std::ranges::count(peaks, id));
  });
  const auto units =
      chosen({.kind = AttentionKind::rolling, .count = 16, .block = 16, .windows = 2, .grid = grid},
             benefits);
  EXPECT_EQ(units.size(), 32U);
  EXPECT_TRUE(std::ranges::includes(units, peaks));
}

TEST(Rolling, NeedsAGrid) {
  EXPECT_THROW(static_cast<void>(make_attention(MPI_COMM_WORLD, {.kind = AttentionKind::rolling})),
               InputError);
}

}  // namespace
}  // namespace fovea
