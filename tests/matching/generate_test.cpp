#include "fovea/matching/generate.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "core/graph_summary.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/score.hpp"
#include "matching/generate/shuffle.hpp"

namespace fovea::matching {
namespace {

/// How many nodes of a model's graph have each degree.
std::map<Node, int> degree_counts(GraphModel model, Node nodes) {
  const Graph graph =
      generate_pair(MPI_COMM_SELF, {.model = model, .nodes = nodes, .degree = 4, .noise = 0}).b;
  std::map<Node, int> counts;
  for (Node node = 0; node < graph.nodes(); ++node) ++counts[graph.degree(node)];
  return counts;
}

TEST(GeneratePair, ShapesHaveTheirDegrees) {
  using Counts = std::map<Node, int>;
  EXPECT_EQ(degree_counts(GraphModel::star, 50), (Counts{{1, 49}, {49, 1}}));
  EXPECT_EQ(degree_counts(GraphModel::path, 50), (Counts{{1, 2}, {2, 48}}));
  EXPECT_EQ(degree_counts(GraphModel::clique, 20), (Counts{{19, 20}}));
  EXPECT_EQ(degree_counts(GraphModel::clique, 21), (Counts{{20, 21}}));
  EXPECT_EQ(degree_counts(GraphModel::regular, 98), (Counts{{4, 100}}));
  EXPECT_EQ(degree_counts(GraphModel::grid, 100), (Counts{{2, 4}, {3, 32}, {4, 64}}));
  EXPECT_EQ(degree_counts(GraphModel::hub, 600).rbegin()->first, 599);
  EXPECT_EQ(degree_counts(GraphModel::components, 600).begin()->first, 1);
  EXPECT_EQ(degree_counts(GraphModel::components, 600).rbegin()->first, 5);
  EXPECT_GT(degree_counts(GraphModel::power_law, 5000).rbegin()->first, 60);
  EXPECT_LT(degree_counts(GraphModel::er, 5000).rbegin()->first, 20);
  EXPECT_EQ(
      count_edges(
          generate_pair(MPI_COMM_WORLD, {.model = GraphModel::mesh, .nodes = 100, .noise = 0}).a),
      180 + 81);
}

TEST(GeneratePair, TheTruthKeepsEveryEdgeOfAnExactCopyOnAnyRankCount) {
  for (int model = 0; model <= static_cast<int>(GraphModel::components); ++model) {
    const PairOptions options{
        .model = static_cast<GraphModel>(model), .nodes = 90, .degree = 5, .noise = 0};
    const GraphPair pair = generate_pair(MPI_COMM_WORLD, options);
    EXPECT_EQ(score_matching(pair.a, pair.b, pair.truth).s3(), 1) << model;
    const GraphPair alone = generate_pair(MPI_COMM_SELF, options);
    EXPECT_EQ(fingerprint(pair.b), fingerprint(alone.b)) << model;
    EXPECT_EQ(all_gather(MPI_COMM_WORLD, pair.truth), alone.truth) << model;
  }
}

TEST(GeneratePair, CopiesLoseEdgesAndNodesIndependently) {
  const auto kept = [](const PairOptions& options) {
    const GraphPair pair = generate_pair(MPI_COMM_WORLD, options);
    return score_matching(pair.a, pair.b, pair.truth);
  };
  const Score both = kept({.model = GraphModel::er, .nodes = 2000, .noise = 0.2});
  EXPECT_NEAR(both.edges, 8000, 200);
  EXPECT_NEAR(both.edge_correctness(), 0.8, 0.02);
  const Score one = kept({.model = GraphModel::er, .nodes = 2000, .noise = 0.2, .one_sided = true});
  EXPECT_NEAR(one.edges, 10000, 100);
  EXPECT_EQ(one.induced_conserved(), 1);
  EXPECT_NEAR(kept({.model = GraphModel::er, .nodes = 2000, .noise = 0, .node_noise = 0.3}).matched,
              980, 80);
}

TEST(GeneratePair, AGivenGraphKeepsItsDirectionAndWeights) {
  const Graph parent =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::connectome, .nodes = 200, .degree = 20})
          .a;
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.parent = &parent, .noise = 0});
  EXPECT_TRUE(pair.a.directed && pair.a.weighted);
  const auto weights = all_gather(MPI_COMM_WORLD, parent.weights);
  EXPECT_EQ(score_matching(pair.a, pair.b, pair.truth).min_weight,
            std::reduce(weights.begin(), weights.end()));
}

TEST(GeneratePair, RefusesAnImpossibleDegree) {
  EXPECT_THROW(static_cast<void>(generate_pair(MPI_COMM_WORLD, {.nodes = 5, .degree = 5})),
               InputError);
}

TEST(NodeShuffle, IsAPermutationThatLeavesFewNodesInPlace) {
  int in_place = 0;
  for (Node count = 1; count <= 130; ++count) {
    const NodeShuffle shuffle(count, count);
    std::set<Node> images;
    for (Node node = 0; node < count; ++node) {
      images.insert(shuffle(node));
      in_place += shuffle(node) == node ? 1 : 0;
    }
    EXPECT_EQ(std::ssize(images), count);
    EXPECT_EQ(*images.rbegin(), count - 1);
  }
  EXPECT_NEAR(in_place, 130, 45);  // One for each random permutation, on average.
}

}  // namespace
}  // namespace fovea::matching
