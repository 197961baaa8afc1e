// Graphs whose structure says little, or says it in an unusual way.

#include <gtest/gtest.h>

#include "core/graph_summary.hpp"
#include "fovea/run/stop.hpp"
#include "matching/graph/complement.hpp"
#include "matching/match_cases.hpp"
#include "matching/refine/vicinity.hpp"
#include "matching/refine_fixtures.hpp"
#include "matching/start/packing.hpp"
#include "matching/symmetry/exact_copy.hpp"
#include "run/scratch_path.hpp"

namespace fovea::matching::cases {
namespace {

using refining::Adjacency;

/// Components of `size` nodes each: a random tree and some further edges.
Adjacency collection(Node components, Node size, Random& random) {
  Adjacency arcs = refining::no_arcs(components * size);
  for (Node node = 0; node < components * size; ++node) {
    const Node place = node % size;
    for (int edge = 0; place > 0 && edge < 1 + random.below(2); ++edge) {
      refining::add_edge(arcs, node, node - place + random.below(place));
    }
  }
  return arcs;
}

double overlap_of(const Adjacency& a, const Adjacency& b, const Matching& pairs) {
  return refining::score_of(a, b, /*directed=*/false, Objective::overlap, pairs);
}

TEST(Packing, PairsCopiesOverAWrongStartAndClaimsNoMoreThanIsRight) {
  Random random(1);
  for (const Node size : {3, 6, 14}) {
    const Adjacency a = collection(40, size, random);
    const Matching truth = refining::shuffled_nodes(40 * size, random);
    const Adjacency b = refining::noisy_copy(a, truth, 0, /*directed=*/false, random);
    const Packing packing =
        pack_components(refining::problem_of(a, b), refining::shuffled_nodes(40 * size, random));
    EXPECT_GE(overlap_of(a, b, packing.pairs), 0.97 * overlap_of(a, b, truth));
    const double claimed = std::reduce(packing.confidence.begin(), packing.confidence.end());
    const double right = refining::share_right(packing.pairs, truth);
    EXPECT_LT(claimed / (40 * size), right + 0.05);
    EXPECT_GT(claimed / (40 * size), right - (size == 14 ? 0.1 : 0.35));
  }
}

TEST(Packing, IsOneToOneAndKeepsPinnedPairs) {
  Random random(2);
  for (int trial = 0; trial < 30; ++trial) {
    const Adjacency a = refining::random_arcs(40, 0.03, {}, random);
    LocalProblem problem = refining::problem_of(a, refining::random_arcs(30, 0.04, {}, random));
    problem.pinned.assign(40, no_node);
    problem.pinned[3] = 7;
    const Matching pairs = pack_components(problem, problem.pinned).pairs;
    EXPECT_EQ(pairs[3], 7);
    EXPECT_TRUE(is_one_to_one(MPI_COMM_SELF, {.partners = pairs}));
  }
}

TEST(AwkwardShape, ALargeForestIsPackedAtAnyEffort) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::path, .nodes = 20'000});
  const MatchResult result = barely_refined(pair);
  EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
  EXPECT_GT(score_matching(pair.a, pair.b, result.partners).edge_correctness(), 0.93);
  EXPECT_LT(mean_confidence(pair, result), 0.01);
}

TEST(AwkwardShape, AHubThatIsLinkedToAllFindsItsPartner) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::hub, .nodes = 2000, .degree = 5});
  const auto conserved = [&](std::span<const Node> partners) {
    return static_cast<double>(score_matching(pair.a, pair.b, partners).conserved_edges);
  };
  EXPECT_GT(conserved(barely_refined(pair).partners), 0.97 * conserved(pair.truth));
}

TEST(AwkwardShape, WrongPairsThatFitThinOrHubbedGraphsEarnNoConfidence) {
  using Shape = std::pair<GraphModel, double>;
  for (const auto& [model, degree] :
       {Shape{GraphModel::er, 3}, {GraphModel::hub, 4}, {GraphModel::power_law, 2}}) {
    PairOptions options{.model = model, .nodes = 3000, .degree = degree};
    GraphPair pair = generate_pair(MPI_COMM_WORLD, options);
    ++options.seed;
    pair.b = generate_pair(MPI_COMM_WORLD, options).b;
    const MatchResult result = barely_refined(pair);
    EXPECT_TRUE(result.unrelated) << degree;
    EXPECT_LT(mean_confidence(pair, result), 0.05) << degree;
  }
}

TEST(AwkwardShape, TheComplementOfTheComplementIsTheGraph) {
  for (const bool directed : {false, true}) {
    const Graph graph = generate_pair(MPI_COMM_WORLD, {.nodes = 40, .directed = directed}).a;
    const Graph gaps = complement(graph);
    const std::int64_t nodes = graph.nodes();
    EXPECT_EQ(count_edges(graph) + count_edges(gaps), nodes * (nodes - 1) / (directed ? 1 : 2));
    EXPECT_TRUE(is_nearly_complete(gaps));
    EXPECT_EQ(fingerprint(complement(gaps)), fingerprint(graph));
  }
}

TEST(AwkwardShape, ADensePairIsMatchedByItsGaps) {
  GraphPair pair = generate_pair(MPI_COMM_WORLD, {.model = GraphModel::er, .nodes = 200});
  pair.a = complement(pair.a);
  pair.b = complement(pair.b);
  EXPECT_GT(share_right(pair, solved(pair, {.effort = Effort::fast})), 0.97);
}

TEST(AwkwardShape, DenseGraphsThatShareEdgesByChanceAreUnrelated) {
  Random random(3);
  for (const double density : {0.45, 0.9, 1.0}) {
    const refining::Kind kind{.weighted = density == 1};
    const Adjacency a = refining::random_arcs(50, density, kind, random);
    const Adjacency b = refining::random_arcs(50, density, kind, random);
    fovea::Run run(MPI_COMM_WORLD);
    const MatchResult result = refine(refining::problem_of(a, b), {}, {.budget = 0.1}, run);
    EXPECT_TRUE(result.unrelated) << density;
    EXPECT_LT(std::ranges::max(result.confidence), 0.2) << density;
  }
}

TEST(AwkwardShape, ASmallGraphIsRefinedWhereItLiesInALargeOne) {
  constexpr Node large = 20'000;
  constexpr Node first = 12'345;
  LocalProblem problem;
  const auto path = [](Node nodes) {
    LinkArrays graph;
    for (Node node = 0; node < nodes; ++node) {
      if (node > 0) graph.neighbours.push_back(node - 1);
      if (node + 1 < nodes) graph.neighbours.push_back(node + 1);
      graph.end_row();
    }
    return Links(std::move(graph));
  };
  problem.a = path(5);
  problem.b = path(large);
  problem.pinned = {first, no_node, no_node, no_node, first + 4};
  fovea::Run run(MPI_COMM_WORLD);
  EXPECT_EQ(refine_in_vicinity(problem, {}, {.effort = Effort::fast}, run).partners,
            (Matching{first, first + 1, first + 2, first + 3, first + 4}));
}

TEST(Stopping, TheSearchForACopyEndsWhenAsked) {
  Random random(4);
  const Adjacency a = collection(5, 8, random);
  const LocalProblem problem = refining::problem_of(a, a);
  EXPECT_TRUE(find_exact_copy(problem, {.must_stop = [] { return false; }}));
  EXPECT_FALSE(find_exact_copy(problem, {.must_stop = [] { return true; }}));
}

TEST(Stopping, ASearchThatIsDroppedLeadsToTheSameAnswer) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 200, .noise = 0.2});
  const MatchOptions options{.effort = Effort::fast};
  const ScratchPath scratch;
  fovea::Run stopped(MPI_COMM_WORLD, {.checkpoint = scratch.path()});
  request_stop();
  EXPECT_THROW(std::ignore = match(pair.a, pair.b, {}, options, stopped), Interrupted);
  fovea::Run resumed(MPI_COMM_WORLD, {.checkpoint = scratch.path()});
  EXPECT_EQ(match(pair.a, pair.b, {}, options, resumed).confidence,
            solved(pair, options).confidence);
}

}  // namespace
}  // namespace fovea::matching::cases
