#include "matching/refine/refine.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <limits>
#include <set>
#include <string>

#include "fovea/core/comm.hpp"
#include "fovea/run/stop.hpp"
#include "refine_fixtures.hpp"

namespace fovea::matching::refining {
namespace {

constexpr RefineOptions thrifty{.budget = 0.05};

MatchResult refined(const LocalProblem& problem, const Matching& start = {},
                    const RefineOptions& options = thrifty, MPI_Comm comm = MPI_COMM_WORLD) {
  Run run(comm);
  return refine(problem, start, options, run);
}

std::size_t distinct_partners(const Matching& partner) {
  std::set<Node> columns(partner.begin(), partner.end());
  columns.erase(no_node);
  return columns.size();
}

/// A graph and a noisy copy, with a start in which some of the rows are mixed up.
struct Planted {
  Planted(Node nodes, double degree, double loss, Kind kind, Node mixed_up) {
    Random random(keyed_bits(nodes, mixed_up));
    a = random_arcs(nodes, degree / nodes, kind, random);
    truth = shuffled_nodes(nodes, random);
    b = noisy_copy(a, truth, loss, kind.directed, random);
    problem = problem_of(a, b, kind.directed);
    start = truth;
    std::reverse(start.begin(), start.begin() + mixed_up);
  }
  Adjacency a;
  Adjacency b;
  LocalProblem problem;
  Matching truth;
  Matching start;
};

TEST(Refine, GivesTheBruteForceOptimumOnSmallGraphsOfEveryKind) {
  Random random(5);
  for (int draw = 0; draw < 32; ++draw) {
    const Kind kind{(draw & 1) != 0, (draw & 2) != 0, (draw & 4) != 0, (draw & 8) != 0};
    const Node rows = draw == 15 ? 8 : 1 + random.below(7);
    const Node columns = draw == 15 ? 8 : 1 + random.below(7);
    const Adjacency a = random_arcs(rows, random.uniform(), kind, random);
    const Adjacency b = random_arcs(columns, random.uniform(), kind, random);
    for (const Objective objective :
         {Objective::overlap, Objective::min_weight, Objective::product}) {
      double best = -std::numeric_limits<double>::infinity();
      for_each_matching(rows, columns, [&](const Matching& partner) {
        best = std::max(best, score_of(a, b, kind.directed, objective, partner));
      });
      const Matching found =
          refined(problem_of(a, b, kind.directed), {},
                  {.objective = objective, .effort = Effort::fast}, MPI_COMM_SELF)
              .partners;
      EXPECT_EQ(score_of(a, b, kind.directed, objective, found), best) << "draw " << draw;
      EXPECT_EQ(distinct_partners(found), std::min(rows, columns)) << "draw " << draw;
    }
  }
}

TEST(Refine, MendsAStartOnEveryKindOfGraph) {
  for (const Kind kind : {Kind{}, Kind{.directed = true, .loops = true},
                          Kind{.weighted = true, .negative = true}, Kind{true, true, true, true}}) {
    const Planted pair(150, 10, 0.1, kind, 90);
    const MatchResult result = refined(pair.problem, pair.start);
    EXPECT_EQ(share_right(result.partners, pair.truth), 1);
    EXPECT_FALSE(result.unrelated);
    EXPECT_TRUE(result.converged);
  }
}

TEST(Refine, ReachesThePlantedScoreOfEachObjective) {
  const Planted pair(100, 8, 0.2, {.directed = true, .weighted = true}, 50);
  for (const Objective objective :
       {Objective::overlap, Objective::min_weight, Objective::product}) {
    const Matching found =
        refined(pair.problem, pair.start, {.objective = objective, .budget = 0.05}).partners;
    EXPECT_GE(score_of(pair.a, pair.b, true, objective, found),
              score_of(pair.a, pair.b, true, objective, pair.truth));
  }
}

TEST(Refine, BreaksAnIsomorphismThatConservesNegativeWeights) {
  Adjacency ring = no_arcs(20);
  for (Node node = 0; node < 20; ++node) add_edge(ring, node, (node + 1) % 20, -1);
  Matching identity(20);
  std::iota(identity.begin(), identity.end(), 0);
  const RefineOptions options{.objective = Objective::min_weight, .budget = 0.05};
  const Matching found = refined(problem_of(ring, ring), identity, options).partners;
  EXPECT_EQ(score_of(ring, ring, false, Objective::min_weight, found), 0);
}

TEST(Refine, MatchesACompleteGraphByItsWeightsInAnyUnit) {
  Planted pair(40, 40, 0, {.weighted = true}, 30);
  LargeVector<LinkWeights> scaled;
  for (const auto [out, in] : pair.problem.b.weights) scaled.push_back({1000 * out, 1000 * in});
  pair.problem.b.weights = ConstArray(std::move(scaled));
  EXPECT_EQ(refined(pair.problem, pair.start).partners, pair.truth);
}

TEST(Refine, MatchesSmallComponentsToEachOther) {
  Random random(6);
  Adjacency a = no_arcs(240);
  for (Node first = 0; first < 240; first += 6) {
    for (Node k = 1; k < 6; ++k) add_edge(a, first + k, first + random.below(k));
    add_edge(a, first + 5, first + random.below(5));
  }
  const Adjacency b = noisy_copy(a, shuffled_nodes(240, random), 0, false, random);
  const Matching same = shuffled_nodes(240, random);
  const double edges =
      score_of(a, noisy_copy(a, same, 0, false, random), false, Objective::overlap, same);
  const Matching found = refined(problem_of(a, b), {}, {.budget = 0.3}).partners;
  EXPECT_GE(score_of(a, b, false, Objective::overlap, found), 0.97 * edges);
}

TEST(Refine, KeepsPinnedPairsAndFollowsTheBonus) {
  Adjacency star = no_arcs(20);
  for (Node leaf = 1; leaf < 20; ++leaf) add_edge(star, 0, leaf);
  LocalProblem problem = problem_of(star, star);
  problem.pinned.assign(20, no_node);
  problem.pinned[1] = 2;
  problem.bonus = [](Node row, Node column) { return row == 3 && column == 7 ? 12.F : 0.F; };
  const MatchResult result = refined(problem);
  EXPECT_EQ(result.partners[0], 0);
  EXPECT_EQ(result.partners[1], 2);
  EXPECT_EQ(result.partners[3], 7);
  EXPECT_EQ(result.confidence[1], 1);
  EXPECT_GT(result.confidence[3], 0.9);
  EXPECT_LT(result.confidence[4], 0.25);
}

TEST(Confidence, IsOneOverTheNumberOfTwinsWhoAreTheRunnersUp) {
  Adjacency star = no_arcs(5);
  for (Node leaf = 1; leaf < 5; ++leaf) add_edge(star, 0, leaf);
  const MatchResult result = refined(problem_of(star, star), {}, {.top = 3});
  EXPECT_EQ(result.confidence, (std::vector<float>{1, 0.25, 0.25, 0.25, 0.25}));
  EXPECT_EQ(result.alternatives.size(), 8);
  for (const auto& [row, column, probability] : result.alternatives) {
    EXPECT_NE(column, result.partners[row]);
    EXPECT_EQ(probability, 0.25);
  }
}

TEST(Confidence, FollowsTheAccuracyOnAThinGraph) {
  Planted pair(1000, 3, 0.2, {}, 0);
  // The start holds only rows that are plain to see, so it gives none of the doubtful ones away.
  for (Node& column : pair.start) column = pair.problem.b.degree(column) < 3 ? no_node : column;
  const MatchResult result = refined(pair.problem, pair.start, {.budget = 0.3});
  double rows = 0;
  double right = 0;
  double confidence = 0;
  double sure = 0;
  double sure_and_right = 0;
  for (Node row = 0; row < 1000; ++row) {
    const double is_right = result.partners[row] == pair.truth[row] ? 1 : 0;
    ++rows;
    right += is_right;
    confidence += result.confidence[row];
    sure += result.confidence[row] >= 0.95 ? 1 : 0;
    sure_and_right += result.confidence[row] >= 0.95 ? is_right : 0;
  }
  EXPECT_LT(confidence / rows, 0.95);
  EXPECT_NEAR(confidence / rows, right / rows, 0.05);
  EXPECT_GT(sure_and_right, 0.95 * sure);
}

TEST(Confidence, IsLowOnUnrelatedGraphs) {
  Random random(7);
  for (const double degree : {3.0, 10.0, 40.0}) {
    const Adjacency a = random_arcs(200, degree / 200, {}, random);
    const MatchResult result = refined(problem_of(a, random_arcs(200, degree / 200, {}, random)));
    EXPECT_TRUE(result.unrelated);
    EXPECT_LT(std::ranges::max(result.confidence), 0.5);
  }
}

TEST(Refine, CopesWithGraphsWithoutEdges) {
  Random random(8);
  for (const Node columns : {1, 30, 100}) {
    const MatchResult result =
        refined(problem_of(random_arcs(30, 0.1, {}, random), no_arcs(columns)));
    EXPECT_EQ(distinct_partners(result.partners), std::min(30, columns));
    EXPECT_LT(std::ranges::max(result.confidence), 0.5);
  }
}

TEST(Refine, DoesNotDependOnTheRankCount) {
  const Planted pair(300, 3, 0.15, {}, 150);
  for (const Objective objective : {Objective::likelihood, Objective::overlap}) {
    const RefineOptions options{.objective = objective, .budget = 0.1};
    const MatchResult together = refined(pair.problem, pair.start, options);
    const MatchResult alone = refined(pair.problem, pair.start, options, MPI_COMM_SELF);
    EXPECT_EQ(together.partners, alone.partners);
    EXPECT_EQ(together.confidence, alone.confidence);
  }
}

TEST(Refine, GivesTheSameAnswerHoweverOftenItIsStopped) {
  const Planted pair(200, 3, 0.15, {.weighted = true}, 100);
  const RefineOptions options{.objective = Objective::min_weight, .budget = 0.02};
  const auto name = "fovea-refine-" + std::to_string(all_max(MPI_COMM_WORLD, getpid()));
  const std::string path = std::filesystem::temp_directory_path() / name;
  std::optional<MatchResult> resumed;
  int stops = 0;
  while (!resumed) {
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = path, .checkpoint_every = 0});
    // The stop comes at the second safe point, so that each run gets one step further.
    try {
      resumed =
          refine(pair.problem, pair.start, options, run, [](CheckpointWriter&) { request_stop(); });
    } catch (const Interrupted&) {
      ++stops;
    }
    take_stop_request();
  }
  if (rank_of(MPI_COMM_WORLD) == 0) std::filesystem::remove(path);
  const MatchResult straight = refined(pair.problem, pair.start, options);
  EXPECT_GT(stops, 5);
  EXPECT_EQ(resumed->partners, straight.partners);
  EXPECT_EQ(resumed->confidence, straight.confidence);
}

TEST(Refine, ReturnsItsStartWithLittleConfidenceWhenNoTimeIsLeft) {
  const Planted pair(150, 10, 0.1, {}, 40);
  fovea::Run run(MPI_COMM_WORLD, {.time_limit = 0});
  const MatchResult result = refine(pair.problem, pair.start, {}, run);
  EXPECT_FALSE(result.converged);
  EXPECT_EQ(result.partners, pair.start);
  EXPECT_LT(result.confidence[0], 0.5);
}

}  // namespace
}  // namespace fovea::matching::refining
