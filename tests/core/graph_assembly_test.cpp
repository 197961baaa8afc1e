#include "fovea/core/graph_assembly.hpp"

#include <gtest/gtest.h>

#include <map>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"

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

TEST(EdgeTypes, AgreeWithAMapOfTheTypedArcs) {
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const bool directed = seed % 2 == 0;
    const Node nodes = seed % 10 < 2 ? 3000 : 1 + random.below(6);
    std::map<std::tuple<Node, Node, EdgeType>, double> expected;
    ArcWeights sums;
    EdgeList share{.type_names = std::vector<std::string>(seed < 2 ? most_edge_types : 3)};
    for (int k = 0; k < 4 * nodes; ++k) {
      const Edge edge{random.below(nodes), random.below(nodes)};
      const auto type = static_cast<EdgeType>(random.below(share.type_names.size()));
      const double weight = 1 + random.below(3);
      for (const Edge arc : {edge, Edge{edge.to, edge.from}}) {
        expected[{arc.from, arc.to, type}] += weight;
        sums[{arc.from, arc.to}] += weight;
        if (directed || edge.from == edge.to) break;
      }
      if (k % size_of(MPI_COMM_WORLD) != rank_of(MPI_COMM_WORLD)) continue;
      share.edges.push_back(edge);
      share.weights.push_back(weight);
      share.types.push_back(type);
    }
    const Graph graph =
        replicate(assemble_graph(MPI_COMM_WORLD, nodes, share, {.directed = directed, .block = 1}));
    decltype(expected) found;
    for (Node row = 0; row < nodes; ++row) {
      for (auto k = graph.offsets[row]; k < graph.offsets[row + 1]; ++k) {
        for (auto t = graph.types.offsets[k]; t < graph.types.offsets[k + 1]; ++t) {
          found[{row, graph.neighbours[k], graph.types.types[t]}] = graph.types.weights[t];
        }
      }
    }
    EXPECT_EQ(found, expected);
    EXPECT_EQ(graph.types.types.size(), expected.size());
    EXPECT_EQ(arcs_of(graph), sums);
  }
}

}  // namespace
}  // namespace fovea
