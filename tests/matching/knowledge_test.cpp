#include <gmock/gmock.h>

#include "core/random.hpp"
#include "io/sample_file.hpp"
#include "matching/match_cases.hpp"

namespace fovea::matching::cases {
namespace {

using samples::graph_from;

/// Nothing in its structure tells one node from another.
GraphPair featureless_pair() {
  return generate_pair(MPI_COMM_WORLD, {.model = GraphModel::star, .nodes = 120, .noise = 0.05});
}

const std::array two_efforts{MatchOptions{}, MatchOptions{.effort = Effort::fast}};

TEST(Knowledge, SeedsAreKeptEvenIfWrong) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 200});
  std::vector<Node> seeds(pair.truth.size(), no_node);
  for (Node row = 0; row < std::ssize(seeds); ++row) {
    if (pair.a.rows.first() + row < 3) seeds[row] = pair.a.rows.first() + row;
  }
  for (const MatchOptions& options : two_efforts) {
    const MatchResult result = solved(pair, options, {.seeds = seeds});
    const auto partners = all_gather(MPI_COMM_WORLD, result.partners);
    EXPECT_THAT(std::vector(partners.begin(), partners.begin() + 3), testing::ElementsAre(0, 1, 2));
    EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
    EXPECT_GT(share_right(pair, result), 0.9);
  }
}

TEST(Knowledge, PriorsTellApartWhatStructureCannot) {
  const GraphPair pair = featureless_pair();
  Knowledge knowledge;
  for (Node row = 0; row < std::ssize(pair.truth); ++row) {
    if (pair.truth[row] == no_node) continue;
    const Node node = pair.a.rows.first() + row;
    knowledge.priors.push_back({node, pair.truth[row], 80});
    knowledge.priors.push_back({node, Random(node).below(pair.b.nodes()), 20});
  }
  for (const MatchOptions& options : two_efforts) {
    EXPECT_GT(share_right(pair, solved(pair, options, knowledge)), 0.95);
  }
}

TEST(Knowledge, AttributesTellApartWhatStructureCannot) {
  const GraphPair pair = featureless_pair();
  // Three categories and a number name each node of B; the number is a little off in A.
  const auto describe = [](Attributes& side, Node column, double error) {
    side.is_category = {true, false};
    const Node number = column / 3;
    side.values.push_back(column == no_node ? NAN : column % 3);
    side.values.push_back(column == no_node ? NAN : number + error);
  };
  Knowledge knowledge{.attributes_a = {{true, false}}, .attributes_b = {{true, false}}};
  for (const Node column : pair.truth) describe(knowledge.attributes_a, column, 0.1);
  for (Node row = 0; row < pair.b.rows.owned(); ++row) {
    describe(knowledge.attributes_b, pair.b.rows.first() + row, 0);
  }
  EXPECT_GT(share_right(pair, solved(pair, {}, knowledge)), 0.8);
}

TEST(Match, AnExactCopyIsNotTheBestMinWeightIfWeightsAreNegative) {
  const NamedGraph a = graph_from("a b -1\nb c -1\nc d 1\n");
  const NamedGraph b = graph_from("a b -1\nb c -1\nc d 1\n", {.salt = 1});
  fovea::Run run(MPI_COMM_WORLD);
  const MatchResult result = match(a.graph, b.graph, {}, {.objective = Objective::min_weight}, run);
  EXPECT_GE(score_matching(a.graph, b.graph, result.partners).min_weight, 0);  // The copy has -1.
}

}  // namespace
}  // namespace fovea::matching::cases
