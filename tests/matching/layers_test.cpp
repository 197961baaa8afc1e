// What edge types and directions are worth to growth and refinement.
#include "matching/copies/layers.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "fovea/run/stop.hpp"
#include "io/sample_file.hpp"
#include "matching/copies/types_as_weights.hpp"
#include "matching/match_cases.hpp"
#include "run/scratch_path.hpp"

namespace fovea::matching::cases {
namespace {

/// Its degrees are nothing but noise, so only the types can start a growth.
const PairOptions typed_regular{
    .model = GraphModel::regular, .nodes = 280, .degree = 6, .noise = 0.2, .types = 5};

std::vector<double> sorted_weights(const Graph& graph) {
  auto weights = all_gather(graph.comm, graph.weights);
  std::ranges::sort(weights);
  return weights;
}

TEST(Layers, OddsAverageToOneOverUnrelatedArcs) {
  Links graph;
  const LargeVector<Layers> arcs{1, 1, 1, 1, 1, 2, 2, 3};
  graph.layers = {ConstArray(arcs), 0.9F};
  const LayerOdds odds(graph);
  for (const Layers own : {1, 2, 3}) {
    double sum = 0;
    for (const Layers other : arcs) sum += std::exp(odds(other, own));
    EXPECT_NEAR(sum / 8, 1, 1e-6);
  }
  EXPECT_NEAR(odds(1, 2), std::log(0.1), 1e-6);
}

TEST(Layers, RefinementTellsArcsApartByTheirTypes) {
  const PairOptions shape{.nodes = 500,
                          .degree = 4,
                          .directed = true,
                          .weighted = true,
                          .noise = 0.3,
                          .weight_noise = 0.8,
                          .types = 4,
                          .seed = 2};
  GraphPair pair = generate_pair(MPI_COMM_WORLD, shape);
  const MatchResult result = solved(pair, {});
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, result.confidence),
            solved(generate_pair(MPI_COMM_SELF, shape), {}).confidence);
  pair.a.types = pair.b.types = {};
  EXPECT_GT(share_right(pair, result), share_right(pair, solved(pair, {})) + 0.05);
}

TEST(Layers, TypesRankByFrequencyUnlessTheyShareNames) {
  using testing::ElementsAre;
  const auto ranks_in_b = [](const std::string& rows) {
    const std::string header = "source,target,type\n";
    const NamedGraph a = samples::graph_from(header + "a,b,x\nb,c,x\nc,d,x\nd,e,x\ne,f,y\n");
    return sorted_weights(types_as_weights(a.graph, samples::graph_from(header + rows).graph)[1]);
  };
  EXPECT_THAT(ranks_in_b("a,b,q\nb,c,q\nc,d,p\n"), ElementsAre(1, 1, 1, 1, 2, 2));
  EXPECT_THAT(ranks_in_b("a,b,y\nb,c,y\nc,d,x\n"), ElementsAre(1, 1, 2, 2, 2, 2));
}

TEST(Layers, TypesStartAGrowthThatLinksCannot) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, typed_regular);
  const MatchResult result = solved(pair, {});
  EXPECT_GT(share_right(pair, result), 0.95);
  EXPECT_GT(mean_confidence(pair, result), 0.9);
  EXPECT_FALSE(result.unrelated);
  EXPECT_LE(result.solution_probabilities.size(), 1);
}

TEST(Layers, AGrowthByTypesResumesOnAnyRanks) {
  const MatchResult alone = solved(generate_pair(MPI_COMM_SELF, typed_regular), {});
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, typed_regular);
  const ScratchPath scratch;
  std::optional<MatchResult> resumed;
  int stops = 0;
  for (; !resumed; ++stops) {
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = scratch.path()});
    // Each run gets a little further than the one before.
    if (stops < 400) request_stop();
    try {
      resumed = match(pair.a, pair.b, {}, {}, run);
    } catch (const Interrupted&) {
    }
  }
  take_stop_request();
  EXPECT_GT(stops, 10);
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, resumed->confidence), alone.confidence);
}

TEST(Layers, TypesDoNotRelateIndependentTrees) {
  PairOptions shape{.model = GraphModel::tree, .nodes = 500, .noise = 0.1, .types = 10, .seed = 2};
  GraphPair pair = generate_pair(MPI_COMM_WORLD, shape);
  shape.seed = 12;
  pair.b = generate_pair(MPI_COMM_WORLD, shape).b;
  EXPECT_THAT(solved(pair, {}).confidence, testing::Each(testing::Lt(0.95)));
}

TEST(Layers, EdgesListedBothWaysCountOnce) {
  GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 600, .degree = 4, .noise = 0.2});
  const double undirected = mean_confidence(pair, solved(pair, {}));
  pair.a.directed = pair.b.directed = true;
  EXPECT_LT(mean_confidence(pair, solved(pair, {})), undirected + 0.01);
}

}  // namespace
}  // namespace fovea::matching::cases
