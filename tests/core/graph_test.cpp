#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "core/graph_summary.hpp"
#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/graph_assembly.hpp"

namespace fovea {
namespace {

TEST(GraphAssembly, AgreesWithAMapOfTheEdges) {
  for (int seed = 0; seed < 10; ++seed) {
    Random random(seed);
    const Node nodes = 1 + random.below(90);
    const bool directed = seed % 2 == 0;
    std::map<std::pair<Node, Node>, double> expected;
    EdgeList share;
    for (int k = 0; k < 300; ++k) {
      const Edge edge{random.below(nodes), random.below(nodes)};
      const double weight = 1 + random.below(5);
      expected[{edge.from, edge.to}] += weight;
      if (!directed && edge.from != edge.to) expected[{edge.to, edge.from}] += weight;
      if (k % size_of(MPI_COMM_WORLD) != rank_of(MPI_COMM_WORLD)) continue;
      share.edges.push_back(edge);
      share.weights.push_back(weight);
    }
    const Graph parts = assemble_graph(MPI_COMM_WORLD, nodes, share, {.directed = directed});
    const Graph whole = replicate(parts);
    std::map<std::pair<Node, Node>, double> found;
    for (Node row = 0; row < nodes; ++row) {
      EXPECT_TRUE(std::ranges::is_sorted(whole.neighbours_of(row)));
      for (auto k = whole.offsets[row]; k < whole.offsets[row + 1]; ++k) {
        found[{row, whole.neighbours[k]}] = whole.weight(k);
      }
    }
    EXPECT_EQ(found, expected);
    EXPECT_EQ(fingerprint(parts), fingerprint(whole));
  }
}

}  // namespace
}  // namespace fovea
