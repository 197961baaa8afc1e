#include <gmock/gmock.h>

#include "fovea/core/random.hpp"
#include "fovea/matching/knowledge_files.hpp"
#include "fovea/matching/matches_file.hpp"
#include "io/sample_file.hpp"
#include "matching/match_cases.hpp"

namespace fovea::matching::cases {
namespace {

using samples::graph_from;
using samples::SampleFile;
using testing::HasSubstr;

/// Nothing in its structure tells one node from another.
GraphPair featureless_pair() {
  return generate_pair(MPI_COMM_WORLD, {.model = GraphModel::star, .nodes = 120, .noise = 0.05});
}

const std::array both_paths{MatchOptions{}, MatchOptions{.whole_limit = 0}};

TEST(Knowledge, SeedsAreKeptEvenIfWrong) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 200});
  std::vector<Node> seeds(pair.truth.size(), no_node);
  for (Node row = 0; row < std::ssize(seeds); ++row) {
    if (pair.a.rows.first() + row < 3) seeds[row] = pair.a.rows.first() + row;
  }
  for (const MatchOptions& options : both_paths) {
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
  for (const MatchOptions& options : both_paths) {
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
  for (const MatchOptions& options : both_paths) {
    EXPECT_GT(share_right(pair, solved(pair, options, knowledge)), 0.8);
  }
}

TEST(Match, AnExactCopyIsNotTheBestMinWeightIfWeightsAreNegative) {
  const NamedGraph a = graph_from("a b -1\nb c -1\nc d 1\n");
  const NamedGraph b = graph_from("a b -1\nb c -1\nc d 1\n", {.salt = 1});
  fovea::Run run(MPI_COMM_WORLD);
  const MatchResult result = match(a.graph, b.graph, {}, {.objective = Objective::min_weight}, run);
  EXPECT_GE(score_matching(a.graph, b.graph, result.partners).min_weight, 0);  // The copy has -1.
}

class KnowledgeFiles : public testing::Test {
 protected:
  std::pair<Attributes, Attributes> attributes(std::string_view of_a, std::string_view of_b) {
    const SampleFile file_a(of_a, "csv");
    const SampleFile file_b(of_b, "csv");
    return read_attributes(file_a.path(), file_b.path(), a_, b_, DecimalMark::automatic, notes_);
  }
  std::string refusal(std::string_view of_a, std::string_view of_b) {
    return samples::refusal_of([&] { attributes(of_a, of_b); });
  }

  NamedGraph a_ = graph_from("p q\nq r\n");
  NamedGraph b_ = graph_from("x y\ny =z\n", {.salt = 1});
  std::vector<std::string> notes_;
};

TEST_F(KnowledgeFiles, AttributeColumnsArePairedByName) {
  const auto [of_a, of_b] =
      attributes("node,kind,size\np,cat,1.5\nq,dog,\nlost,cat,2\n", "Size;Node;Kind\n1,5;y;cat\n");
  EXPECT_THAT(of_a.is_category, testing::ElementsAre(true, false));
  const auto all_a = all_gather(MPI_COMM_WORLD, of_a.values);
  const auto all_b = all_gather(MPI_COMM_WORLD, of_b.values);
  const std::size_t p = a_.names.find({"p"}).front();
  const std::size_t q = a_.names.find({"q"}).front();
  const std::size_t y = b_.names.find({"y"}).front();
  EXPECT_EQ(all_a[2 * p], all_b[2 * y]);
  EXPECT_NE(all_a[2 * q], all_b[2 * y]);
  EXPECT_EQ(all_b[2 * y + 1], 1.5);
  EXPECT_TRUE(std::isnan(all_a[2 * q + 1]));
  EXPECT_THAT(notes_, testing::Contains(HasSubstr("skipped 1 node")));
}

TEST_F(KnowledgeFiles, OnlyTheNodesCellsMakeAColumnCategories) {
  const char* const of_b = "node,size\nx,1\n";
  EXPECT_FALSE(
      attributes("node,size\nid,litres\np,1\nq,2\nTotal,three\n", of_b).first.is_category[0]);
  EXPECT_TRUE(attributes("node,size\np,1\nq,2\nr,?\n", of_b).first.is_category[0]);
  EXPECT_THAT(notes_, testing::Contains(HasSubstr(":4: text among the numbers")));
}

TEST_F(KnowledgeFiles, BadAttributesAreRefusedWithTheCause) {
  EXPECT_THAT(refusal("node,kind\np,1\n", "node,size\nx,1\n"), HasSubstr("no attribute column"));
  EXPECT_THAT(refusal("node,kind\nx,1\n", "node,kind\nx,1\n"), HasSubstr("names no node"));
  EXPECT_THAT(refusal("node,kind\np,1\np,2\n", "node,kind\nx,1\n"),
              HasSubstr(":3: an earlier line"));
}

TEST_F(KnowledgeFiles, BadPriorsAreRefusedWithTheLine) {
  for (const char* text : {"a,b,score\np,x,1\nq,y,nan\n", "a,b,score\np,x,1\nq,nobody,1\n"}) {
    const SampleFile file(text, "csv");
    EXPECT_THAT(
        samples::refusal_of([&] {
          static_cast<void>(read_priors(file.path(), a_, b_, DecimalMark::automatic, notes_));
        }),
        HasSubstr(":3: "));
  }
}

TEST_F(KnowledgeFiles, MatchesAreWrittenUnderTheUsersNames) {
  const Node p = a_.names.find({"p"}).front();
  const auto columns = b_.names.find({"=z", "x"});
  const Partition& rows = a_.graph.rows;
  MatchResult result{std::vector<Node>(rows.owned(), no_node), std::vector<float>(rows.owned())};
  if (rows.owns(p)) {
    result.partners[p - rows.first()] = columns[0];
    result.confidence[p - rows.first()] = 0.75F;
    result.alternatives = {{p - rows.first(), columns[1], 0.25F}};
  }
  const SampleFile file("", "csv");
  write_matches(file.path(), a_, b_, result, /*ranked=*/true);
  EXPECT_THAT(file.content(), testing::StartsWith("a,b,confidence,rank\n"));
  EXPECT_THAT(file.content(), HasSubstr("\np,'=z,0.750,1\np,x,0.250,2\n"));
  EXPECT_THAT(file.content(), HasSubstr("\nq,,0.000,1\n"));
}

}  // namespace
}  // namespace fovea::matching::cases
