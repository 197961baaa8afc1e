#include "fovea/matching/groups.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/matching/generate.hpp"
#include "fovea/matching/score.hpp"
#include "matching/many/consensus.hpp"

namespace fovea::matching {
namespace {

/// Copies of one graph, each of which loses a tenth of its edges and is renumbered. Copy k also
/// lacks 5 k nodes.
struct NoisyCopies {
  NoisyCopies(MPI_Comm comm, int count) {
    constexpr Node nodes = 300;
    const Graph parent = generate_pair(MPI_COMM_SELF, {.nodes = nodes, .noise = 0}).a;
    for (int k = 0; k < count; ++k) {
      Random random(k);
      std::vector<Node>& origins = truth.emplace_back(nodes);
      std::iota(origins.begin(), origins.end(), 0);
      random.shuffle(origins);
      origins.resize(nodes - 5 * k);
      EdgeList list;
      for (Node from = 0; from < std::ssize(origins) && rank_of(comm) == 0; ++from) {
        for (Node to = 0; to < from; ++to) {
          const bool is_edge =
              std::ranges::binary_search(parent.neighbours_of(origins[from]), origins[to]);
          if (is_edge && random.uniform() > 0.1) list.edges.push_back({from, to});
        }
      }
      graphs.push_back(assemble_graph(comm, static_cast<Node>(origins.size()), std::move(list)));
    }
    for (const Graph& graph : graphs) all.push_back(&graph);
  }

  [[nodiscard]] GroupResult solved(const GroupKnowledge& knowledge = {}) const {
    Run run(graphs[0].comm);
    return match_many(all, knowledge, {.effort = Effort::fast}, run);
  }

  std::vector<Graph> graphs;
  std::vector<const Graph*> all;
  Groups truth;
};

TEST(Groups, AreRightAndTheSameOnAnyNumberOfRanks) {
  const NoisyCopies copies(MPI_COMM_WORLD, 4);
  const GroupResult result = copies.solved();
  EXPECT_GT(group_accuracy(result.groups, copies.truth), 0.93);
  for (const auto& groups : result.groups) {
    EXPECT_EQ(std::set(groups.begin(), groups.end()).size(), groups.size());
  }
  if (size_of(MPI_COMM_WORLD) == 1) return;
  const GroupResult alone = NoisyCopies(MPI_COMM_SELF, 4).solved();
  EXPECT_EQ(result.groups, alone.groups);
  EXPECT_EQ(result.confidence, alone.confidence);
}

TEST(Groups, KeepSeedsEvenWhereTheyAreWrong) {
  const NoisyCopies copies(MPI_COMM_WORLD, 3);
  GroupKnowledge knowledge;
  for (const Graph& graph : copies.graphs) knowledge.seeds.emplace_back(graph.nodes(), no_node);
  knowledge.seeds[1][7] = knowledge.seeds[2][9] = 0;
  const GroupResult result = copies.solved(knowledge);
  EXPECT_EQ(result.groups[1][7], result.groups[2][9]);
  EXPECT_EQ(result.confidence[2][9], 1);
}

TEST(Groups, AccuracyCountsPairs) {
  // Of the four true pairs, only one is kept.
  EXPECT_DOUBLE_EQ(group_accuracy({{0, 1}, {0, 2}, {1}}, {{0, 1}, {0, 1}, {0}}), 0.25);
}

TEST(Groups, TakingAGraphOutOfTheConsensusLeavesThatOfTheOthers) {
  const NoisyCopies copies(MPI_COMM_WORLD, 3);
  Consensus all(copies.all, 300);
  Consensus two(copies.all, 300);
  for (std::size_t k = 0; k < 3; ++k) all.add(k, copies.truth[k]);
  all.remove(0, copies.truth[0]);
  for (std::size_t k = 1; k < 3; ++k) two.add(k, copies.truth[k]);
  const auto fields = [](const Consensus::Link& link) {
    return std::tuple(link.from, link.to, link.support, link.weight);
  };
  EXPECT_TRUE(std::ranges::equal(all.links(), two.links(), {}, fields, fields));
  std::int64_t ends = -copies.graphs[1].offsets.back() - copies.graphs[2].offsets.back();
  for (const Consensus::Link& link : all.links()) ends += 2 * link.support;
  EXPECT_EQ(all_sum(MPI_COMM_WORLD, ends), 0);
}

/// Classes that ignore the truth, so that the graphs pull against the rule.
Attributes arbitrary_classes(const Graph& graph, int classes) {
  Attributes attributes;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    attributes.classes.push_back(std::to_string((graph.rows.first() + row) % classes));
  }
  return attributes;
}

TEST(Classes, HoldUnderEveryObjective) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 60, .weighted = true});
  const Knowledge knowledge{.attributes_a = arbitrary_classes(pair.a, 3),
                            .attributes_b = arbitrary_classes(pair.b, 4)};
  for (const Objective objective :
       {Objective::likelihood, Objective::overlap, Objective::min_weight, Objective::product}) {
    fovea::Run run(MPI_COMM_WORLD, {.on_message = [](auto, auto) {}});
    const MatchResult result = match(
        pair.a, pair.b, knowledge, {.objective = objective, .effort = Effort::fast, .top = 3}, run);
    const std::vector<Node> partners = all_gather(MPI_COMM_WORLD, result.partners);
    for (Node node = 0; node < pair.a.nodes(); ++node) {
      EXPECT_TRUE(partners[node] == no_node || partners[node] % 4 == node % 3);
    }
    for (const Alternative& one : result.alternatives) {
      EXPECT_EQ(one.column % 4, (pair.a.rows.first() + one.row) % 3);
    }
    EXPECT_GT(score_matching(pair.a, pair.b, result.partners).conserved_edges, 30);
  }
}

TEST(Classes, LeaveTheBestAllowedMatchingOfBruteForce) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const PairOptions drawn{
        .model = GraphModel::er, .nodes = 7, .degree = 4, .weighted = true, .seed = seed};
    const GraphPair whole = generate_pair(MPI_COMM_SELF, drawn);
    const int classes_of_b = 2 + static_cast<int>(seed % 2);
    double best = 0;
    std::vector<Node> columns{0, 1, 2, 3, 4, 5, 6};
    do {
      std::vector<Node> allowed = columns;
      for (Node node = 0; node < 7; ++node) {
        if (allowed[node] % classes_of_b != node % 2) allowed[node] = no_node;
      }
      best = std::max(best, score_matching(whole.a, whole.b, allowed).product);
    } while (std::ranges::next_permutation(columns).found);
    const GraphPair pair = generate_pair(MPI_COMM_WORLD, drawn);
    const Knowledge knowledge{.attributes_a = arbitrary_classes(pair.a, 2),
                              .attributes_b = arbitrary_classes(pair.b, classes_of_b)};
    fovea::Run run(MPI_COMM_WORLD, {.on_message = [](auto, auto) {}});
    const MatchResult result =
        match(pair.a, pair.b, knowledge, {.objective = Objective::product}, run);
    EXPECT_NEAR(score_matching(pair.a, pair.b, result.partners).product, best, 1e-6 * best);
  }
}

}  // namespace
}  // namespace fovea::matching
