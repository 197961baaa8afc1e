#include "fovea/core/graph_assembly.hpp"

#include <gtest/gtest.h>

#include <map>

#include "fovea/core/comm.hpp"
#include "fovea/core/random.hpp"

namespace fovea {
namespace {

using ArcWeights = std::map<std::pair<Node, Node>, double>;

ArcWeights arcs_of(const Graph& parts) {
  const Graph graph = replicate(parts);
  ArcWeights arcs;
  for (Node row = 0; row < graph.nodes(); ++row) {
    for (auto k = graph.offsets[row]; k < graph.offsets[row + 1]; ++k) {
      arcs[{row, graph.neighbours[k]}] = graph.weight(k);
    }
  }
  return arcs;
}

TEST(EdgeCensus, AgreesWithAMapOfTheArcs) {
  for (int seed = 0; seed < 60; ++seed) {
    Random random(seed);
    // Large graphs have several rows in a bucket, and buckets that ranks share.
    const bool large = seed % 10 == 0;
    const Node nodes = large ? 5000 : 1 + random.below(12);
    const int edges = large ? 8000 : 1 + random.below(12);
    ArcWeights listed;
    EdgeList share;
    for (int k = 0; k < edges; ++k) {
      const Edge edge{random.below(nodes), random.below(nodes)};
      const double weight = 1 + random.below(2);
      listed[{edge.from, edge.to}] += weight;
      if (k % size_of(MPI_COMM_WORLD) != rank_of(MPI_COMM_WORLD)) continue;
      share.edges.push_back(edge);
      share.weights.push_back(weight);
    }
    EdgeCensus expected;
    ArcWeights undirected = listed;
    for (const auto& [arc, weight] : listed) {
      const auto mirror = listed.find({arc.second, arc.first});
      undirected[{arc.second, arc.first}] = weight;
      expected.loops += arc.first == arc.second ? 1 : 0;
      expected.one_way.count += mirror == listed.end() ? 1 : 0;
      if (mirror == listed.end() || arc.first >= arc.second) continue;
      ++expected.mirrored.count;
      expected.unequal.count += mirror->second != weight ? 1 : 0;
    }
    EdgeCensus census;
    const Graph graph =
        assemble_graph(MPI_COMM_WORLD, nodes, share,
                       {.mirrors = Mirrors::directed_if_unequal, .block = 3}, &census);
    EXPECT_EQ(census.repeats.count, edges - std::ssize(listed));
    EXPECT_EQ(census.loops, expected.loops);
    EXPECT_EQ(census.one_way.count, expected.one_way.count);
    EXPECT_EQ(census.mirrored.count, expected.mirrored.count);
    EXPECT_EQ(census.unequal.count, expected.unequal.count);
    EXPECT_EQ(graph.directed, expected.unequal.count > 0);
    EXPECT_EQ(arcs_of(graph), graph.directed ? listed : undirected);
  }
}

}  // namespace
}  // namespace fovea
