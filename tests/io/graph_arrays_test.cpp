#include "fovea/io/graph_arrays.hpp"

#include <gmock/gmock.h>

#include "core/graph_summary.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

using Ints = std::vector<std::int32_t>;

NamedGraph graph_from_rank_zero(const GraphArrays& arrays, const GraphReadOptions& options) {
  return make_graph(MPI_COMM_WORLD, rank_of(MPI_COMM_WORLD) == 0 ? arrays : GraphArrays{}, options);
}

TEST(GraphArrays, RowsAndEdgesGiveTheGraphOfTheNamedEdges) {
  std::vector<NamedEdge> named{{"0", "1", 2}, {"1", "2", 3}, {"2", "2", 4}, {"3"}};
  named.resize(rank_of(MPI_COMM_WORLD) == 0 ? named.size() : 0);
  const auto expected = fingerprint(make_named_graph(MPI_COMM_WORLD, named, {.salt = 5}).graph);

  const Ints offsets{0, 2, 4, 6, 6};
  const Ints columns{1, 3, 2, 0, 1, 2};
  const std::vector<double> entries{2, 0, 3, 2, 3, 4};
  const GraphArrays rows{.nodes = 4, .offsets = offsets, .targets = columns, .weights = entries};
  EXPECT_EQ(fingerprint(graph_from_rank_zero(rows, {.salt = 5}).graph), expected);

  const std::vector<std::int64_t> sources{3, 2, 1};
  const Ints targets{2, 1, 1};
  const std::vector<double> weights{2, 3, 4};
  const GraphArrays edges{.nodes = 4,
                          .sources = sources,
                          .targets = targets,
                          .weights = weights,
                          .names = {"3", "2", "1", "0"}};
  EXPECT_EQ(fingerprint(graph_from_rank_zero(edges, {.salt = 5}).graph), expected);
}

TEST(GraphArrays, RanksMayPassTheirOwnRowsWhichKeepTheirNumbers) {
  const int ranks = size_of(MPI_COMM_WORLD);
  const Ints offsets{0, 1, 2};
  const Ints next{2 * rank_of(MPI_COMM_WORLD) + 1, 2 * rank_of(MPI_COMM_WORLD) + 1};
  const Graph whole = replicate(
      make_graph(MPI_COMM_WORLD, {.nodes = 2L * ranks, .offsets = offsets, .targets = next}).graph);
  EXPECT_TRUE(whole.directed);
  for (Node node = 0; node < 2 * ranks; ++node) {
    EXPECT_THAT(whole.neighbours_of(node), testing::ElementsAre(node | 1));
  }
}

TEST(GraphArrays, WhatDoesNotFitIsRefusedOnAllRanks) {
  const Ints two{0, 1};
  const Ints falling{0, 2, 1};
  const Ints negative{0, -1};
  const std::vector<std::int64_t> huge{0, 1LL << 32};
  const std::vector<double> odd{1, NAN};
  const std::vector<std::pair<GraphArrays, std::string>> faults{
      {{.nodes = 2, .sources = two, .targets = huge}, "entry 1 names node 4294967296"},
      {{.nodes = 2, .sources = negative, .targets = two}, "entry 1 names node -1"},
      {{.nodes = 3, .sources = falling, .targets = two}, "3 sources for 2 targets"},
      {{.nodes = 2, .offsets = falling, .targets = two}, "the offsets must rise"},
      {{.nodes = 2, .offsets = two, .targets = two}, "1 rows for 2 nodes"},
      {{.nodes = 2, .sources = two, .targets = two, .weights = odd}, "has the weight nan"},
      {{.nodes = 2, .sources = two, .targets = two, .types = two}, "names type 0"},
      {{.nodes = 2, .sources = two, .targets = two, .names = {"x", "x"}}, "the same name"},
      {{.nodes = 1LL << 40}, "nodes"}};
  for (const auto& fault : faults) {
    EXPECT_THAT([&] { graph_from_rank_zero(fault.first, {}); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(fault.second)));
  }
}

}  // namespace
}  // namespace fovea
