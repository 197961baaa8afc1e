#include <gtest/gtest.h>

#include "core/graph_summary.hpp"
#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "fovea/run/stop.hpp"
#include "matching/grow/growth.hpp"
#include "matching/grow/prices.hpp"
#include "matching/match_cases.hpp"
#include "run/scratch_path.hpp"
#include "stock_type.hpp"

namespace fovea::matching::cases {
namespace {

GraphPair power_law_pair(MPI_Comm comm = MPI_COMM_WORLD) {
  return generate_pair(comm, {.nodes = 1500, .noise = 0.2});
}

TEST(ColumnPrices, PricesAreTheSumsOfTheRivalsOdds) {
  constexpr Node rows = 30;
  constexpr Node columns = 5;
  const auto share = Partition::even(MPI_COMM_WORLD, rows);
  ColumnPrices prices({MPI_COMM_WORLD, 2}, share, columns);
  std::vector<std::vector<float>> claims(columns, std::vector(rows, impossible));
  Random random(3);
  for (int round = 0; round < 6; ++round) {
    for (int change = 0; change < 70; ++change) {
      const Claim claim{
          random.below(columns), random.below(rows),
          random.below(3) == 0 ? impossible : static_cast<float>(random.uniform(-4, 4))};
      claims[claim.column][claim.row] = claim.log_odds;
      if (share.owns(claim.row)) prices.post(claim);
    }
    prices.clear();
    for (Node column = 0; column < columns; ++column) {
      for (Node row = 0; row < rows; ++row) {
        double odds = 1 - std::exp(claims[column][row]);
        for (const float claim : claims[column]) odds += std::exp(claim);
        EXPECT_NEAR(prices.price(column, row, claims[column][row]), std::log(odds), 2e-3);
      }
    }
  }
}

TEST(Growth, FindsAPowerLawPairAndKnowsHowWell) {
  const GraphPair pair = power_law_pair();
  const MatchResult result = barely_refined(pair);
  EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
  EXPECT_GT(share_right(pair, result), 0.93);
  EXPECT_NEAR(mean_confidence(pair, result), share_right(pair, result), 0.02);
  EXPECT_FALSE(result.unrelated);
}

TEST(Growth, IgnitesARandomPairWithoutSeeds) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.model = GraphModel::er, .nodes = 1500});
  EXPECT_GT(share_right(pair, barely_refined(pair)), 0.99);
}

TEST(Growth, HeedsDirectionAndWeights) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD, {.model = GraphModel::connectome, .nodes = 400, .degree = 30, .noise = 0.3});
  EXPECT_GT(share_right(pair, barely_refined(pair)), 0.95);
}

TEST(Growth, FindsTheLandmarksOfAMesh) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::mesh, .nodes = 900, .noise = 0.05});
  EXPECT_GT(share_right(pair, barely_refined(pair)), 0.95);
}

TEST(Growth, SaysWhenGraphsAreUnrelated) {
  GraphPair pair = generate_pair(MPI_COMM_WORLD, {.model = GraphModel::er, .nodes = 600});
  pair.b = generate_pair(MPI_COMM_WORLD, {.model = GraphModel::er, .nodes = 600, .seed = 2}).b;
  const MatchResult result = barely_refined(pair);
  EXPECT_TRUE(result.unrelated);
  EXPECT_EQ(std::ranges::count_if(result.confidence, [](float chance) { return chance >= 0.9F; }),
            0);
}

TEST(Growth, AWindowDoesLessWorkThanFullAttentionForTheSameAnswer) {
  const GraphPair pair = power_law_pair(MPI_COMM_SELF);
  const Links a(pair.a, {});
  const Links b(pair.b, {});
  const PreparedPair prepared({}, a, b);
  const auto seeds = some_truth(pair, 20);
  const auto updates_with = [&](AttentionKind kind) {
    std::int64_t updates = 0;
    Growth growth(prepared, {.kind = kind, .share = 0.05},
                  [&](const Window& window, double) { return (updates += window.size) > 0; });
    growth.spread({seeds});
    growth.settle();
    EXPECT_GT(share_right(pair, growth.round()), 0.93);
    return updates;
  };
  const std::int64_t of_all = updates_with(AttentionKind::all);
  EXPECT_LT(updates_with(AttentionKind::independent), of_all / 4);
  EXPECT_LT(updates_with(AttentionKind::jumping), of_all);
}

TEST(Growth, RunsOnAStockTimeStepper) {
  const StockType type("-ts_type", "rk");
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 300});
  EXPECT_GT(share_right(pair, solved_by_regions(pair, {.effort = Effort::fast, .attention = {}})),
            0.93);
}

void expect_same_answer(const MatchResult& spread, const MatchResult& alone) {
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, spread.partners), alone.partners);
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, spread.confidence), alone.confidence);
  EXPECT_EQ(all_sum(MPI_COMM_WORLD, spread.alternatives.size()), alone.alternatives.size());
}

TEST(PartitionedMatch, DoesNotDependOnRanksOrNodes) {
  for (const GraphModel model : {GraphModel::power_law, GraphModel::components}) {
    const PairOptions shape{
        .model = model, .nodes = 400, .directed = model == GraphModel::components, .noise = 0.25};
    const MatchResult alone = solved_by_regions(generate_pair(MPI_COMM_SELF, shape), {.top = 3});
    const MatchResult spread =
        solved_by_regions(generate_pair(MPI_COMM_WORLD, shape), {.top = 3, .ranks_per_node = 2});
    expect_same_answer(spread, alone);
    EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, spread));
  }
}

TEST(PartitionedMatch, GoesOnFromEveryCheckpointToTheSameAnswer) {
  const PairOptions shape{.nodes = 200, .noise = 0.25};
  const MatchOptions options{.top = 2, .attention = {}};
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, shape);
  const ScratchPath scratch;
  std::optional<MatchResult> resumed;
  constexpr int stops = 25;
  int interruptions = 0;
  while (!resumed) {
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = scratch.path()});
    if (interruptions < stops) request_stop();
    try {
      resumed = solved_by_regions(pair, options, run);
    } catch (const Interrupted&) {
      ++interruptions;
    }
  }
  take_stop_request();
  EXPECT_GT(interruptions, 10);
  expect_same_answer(*resumed, solved_by_regions(generate_pair(MPI_COMM_SELF, shape), options));
}

TEST(PartitionedMatch, GoesOnFromACheckpointOfVersion1) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 120, .degree = 5, .noise = 0.15});
  for (const std::string stage : {"growing", "grown", "refining"}) {
    const std::string path = FOVEA_TESTS_FOLDER "/matching/" + stage + "-version-1.checkpoint";
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = path, .checkpoint_every = 1e9});
    EXPECT_NE(run.resumed(), nullptr);
    EXPECT_GT(share_right(pair, match(pair.a, pair.b, {}, {}, run)), 0.7);
  }
}

TEST(PartitionedMatch, RegionsMatchWhatGrowthCannotReach) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD, {.model = GraphModel::components, .nodes = 300, .one_sided = true});
  const Score score = score_matching(
      pair.a, pair.b, solved_by_regions(pair, {.objective = Objective::overlap}).partners);
  EXPECT_GE(static_cast<double>(score.conserved_edges),
            0.95 * static_cast<double>(count_edges(pair.b)));
}

TEST(Match, RefusesKnowledgeThatDoesNotFitTheGraphs) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 50});
  EXPECT_THROW(solved(pair, {}, {.priors = {{0, 50, 1}}}), InputError);
}

}  // namespace
}  // namespace fovea::matching::cases
