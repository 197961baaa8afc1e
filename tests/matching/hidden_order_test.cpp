#include "matching/graph/hidden_order.hpp"

#include <gmock/gmock.h>

#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/graph_arrays.hpp"
#include "fovea/matching/gather.hpp"

namespace fovea::matching {
namespace {

/// Edges that share no end, so that nothing tells one from another.
Graph loose_edges(Node nodes, bool typed = false) {
  std::vector<Node> sources;
  std::vector<Node> targets;
  std::vector<EdgeType> types;
  for (Node node = 0; node < nodes && rank_of(MPI_COMM_WORLD) == 0; node += 2) {
    sources.push_back(node);
    targets.push_back(node + 1);
    if (typed) types.push_back(node == 0 ? 0 : 1);
  }
  return make_graph(MPI_COMM_WORLD, {.nodes = nodes,
                                     .sources = sources,
                                     .targets = targets,
                                     .types = types,
                                     .type_names = {"first", "other"}})
      .graph;
}

TEST(HiddenOrder, AGraphWhoseNodesLookAlikeIsNotMatchedByItsNumbering) {
  const Graph graph = loose_edges(200);
  fovea::Run run(graph.comm);
  const MatchResult result = gather_result(graph, match(graph, graph, {}, {}, run));
  int by_number = 0;
  for (Node node = 0; node < graph.nodes(); ++node) {
    by_number += result.partners.at(node) == node ? 1 : 0;
    EXPECT_EQ(result.partners.at(node) ^ 1, result.partners.at(node ^ 1));
  }
  EXPECT_LT(by_number, 12);
}

TEST(HiddenOrder, TypesAndKnowledgeFollowTheirNodes) {
  const Graph b = loose_edges(100, true);
  Knowledge knowledge{.priors = {{1, 7, 0.5}}, .attributes_b = {{false, false}, {}, {{}}}};
  for (Node node = b.rows.first(); node < b.rows.first() + b.rows.owned(); ++node) {
    knowledge.seeds.push_back(node);
    knowledge.attributes_b.values.insert(knowledge.attributes_b.values.end(), 2, node);
    knowledge.attributes_b.texts[0].push_back(std::to_string(node));
  }
  const HiddenOrder hidden(b, knowledge, 1);
  EXPECT_EQ(hidden.revealed({hidden.knowledge().seeds}).partners, knowledge.seeds);
  EXPECT_EQ(hidden.revealed({{hidden.knowledge().priors[0].b}}).partners[0], 7);

  const Graph& graph = hidden.graph();
  std::vector<Node> rows(graph.rows.owned());
  std::iota(rows.begin(), rows.end(), graph.rows.first());
  const std::vector<Node> origins = hidden.revealed({rows}).partners;
  const Attributes& attributes = hidden.knowledge().attributes_b;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    EXPECT_EQ(attributes.values.at(2 * row + 1), origins[row]);
    EXPECT_EQ(attributes.texts[0][row], std::to_string(origins[row]));
    EXPECT_EQ(graph.types.names.at(graph.types.types.at(row)),
              origins[row] < 2 ? "first" : "other");
  }
}

TEST(HiddenOrder, SeedsThatShareAPartnerAreRefused) {
  const Graph graph = loose_edges(4);
  fovea::Run run(graph.comm);
  const Knowledge knowledge{.seeds = std::vector<Node>(graph.rows.owned(), 3)};
  EXPECT_THROW(std::ignore = match(graph, graph, knowledge, {}, run), InputError);
}

}  // namespace
}  // namespace fovea::matching
