#include "fovea/matching/knowledge_files.hpp"

#include <cmath>
#include <map>

#include "fovea/matching/matches_file.hpp"
#include "io/sample_file.hpp"

namespace fovea::matching::cases {
namespace {

using samples::graph_from;
using samples::SampleFile;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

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

  /// The scores by the names of their pairs, joined.
  std::map<std::string, double> priors(std::string_view text,
                                       const std::vector<std::string>& columns = {}) {
    const auto mine =
        read_priors(SampleFile(text).path(), a_, b_, DecimalMark::automatic, notes_, columns);
    const StringList of_a = samples::all_names(a_);
    const StringList of_b = samples::all_names(b_);
    std::map<std::string, double> scores;
    for (const Prior& prior : all_gather(MPI_COMM_WORLD, mine))
      scores[std::string(of_a[prior.a]).append(of_b[prior.b])] = prior.score;
    return scores;
  }

  NamedGraph a_ = graph_from("p q\nq r\n");
  NamedGraph b_ = graph_from("x y\ny =z\n", {.salt = 1});
  std::vector<std::string> notes_;
};

TEST_F(KnowledgeFiles, AttributeColumnsArePairedByName) {
  const auto [of_a, of_b] = attributes("node,kind,size\np,cat,1.5\nq,dog,\nr,cat,\nlost,cat,2\n",
                                       "Size;Node;Kind\n1,5;y;cat\n;x;cat\n;=z;cat\n");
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
  EXPECT_THAT(notes_, testing::Contains(HasSubstr("skipped 1 of 4 rows")));
}

TEST_F(KnowledgeFiles, OnlyTheNodesCellsMakeAColumnCategories) {
  const char* const of_b = "node,size\nx,1\n";
  EXPECT_FALSE(
      attributes("node,size\nid,litres\np,1\nq,2\nTotal,three\n", of_b).first.is_category[0]);
  EXPECT_FALSE(attributes("node,size\np,?\nq,2\nr,3\n", of_b).first.is_category[0]);
  EXPECT_THAT(notes_, testing::Contains(HasSubstr(":2: text among the numbers")));
}

TEST_F(KnowledgeFiles, TextThatDoesNotRepeatIsFreeText) {
  auto [of_a, of_b] =
      attributes("node,label\np,New York\nq,Oslo\n", "node,label\nx,new york\ny,1984\n=z,\n");
  add_names(a_, b_, of_a, of_b);
  EXPECT_THAT(of_a.is_category, testing::IsEmpty());
  EXPECT_THAT(of_b.text_names, ElementsAre("label", "node"));
  const std::map<std::string_view, std::string_view> labels{
      {"x", "new york"}, {"y", "1984"}, {"=z", ""}};
  EXPECT_EQ(of_b.texts[0].size(), b_.graph.rows.owned());
  for (Node row = 0; row < b_.graph.rows.owned(); ++row)
    EXPECT_EQ(of_b.texts[0][row], labels.at(of_b.texts[1][row]));
}

TEST_F(KnowledgeFiles, BadAttributesAreRefusedWithTheCause) {
  EXPECT_THAT(
      refusal(",0,1,2,3,4,5,6,7\np,1,1,1,1,1,1,1,1\n", ",0,1,2,3,4,5,6,7,8\nx,1,1,1,1,1,1,1,1,1\n"),
      HasSubstr("has 9 columns here, but 8"));
  EXPECT_THAT(refusal("node,x,y\np,1,2\nq,1\n", "node,x,y\nx,1,2\n"),
              HasSubstr(":3: expected 3 columns"));
  EXPECT_THAT(refusal("node,kind\np,1\n", "node,size\nx,1\n"), HasSubstr("no attribute column"));
  EXPECT_THAT(refusal("node,kind\nx,1\n", "node,kind\nx,1\n"), HasSubstr("names no node"));
  EXPECT_THAT(refusal("node,kind\np,1\np,2\n", "node,kind\nx,1\n"), HasSubstr(":3: another line"));
}

TEST_F(KnowledgeFiles, PriorsAreReadAsTheyCome) {  // F8
  const char* const blast =
      "p\tx\t98.5\t200\t3\t0\t1\t200\t1\t200\t1e-100\t370\nlost\tx\t50\t20\t3\t0\t1\t20\t1\t20\t0."
      "1\t30\nq\ty\t100\t20\t0\t0\t1\t20\t1\t20\t2e-05\t41.2\n";
  EXPECT_THAT(priors(blast), ElementsAre(Pair("px", 370), Pair("qy", 41.2)));
  EXPECT_THAT(notes_, ElementsAre(HasSubstr(":2: skipped 1 of 3 rows")));
  EXPECT_THAT(priors(blast, {"1", "2", "pident"}), ElementsAre(Pair("px", 98.5), Pair("qy", 100)));
  for (const std::string name : {"evalue", "E-value", "distance"}) {
    auto scores = priors("a,b," + name + "\np,x,0\np,y,1e-5\nq,y,3\n");
    EXPECT_GT(scores["px"], scores["py"]);
    EXPECT_GT(scores["py"], scores["qy"]);
    EXPECT_GT(scores["qy"], 0);
  }
}

TEST_F(KnowledgeFiles, BadPriorsAreRefusedWithTheCause) {
  for (const samples::Case& sample : std::vector<samples::Case>{
           {"a,b,score\np,x,1\nq,y,nan\n", ":3: "},
           {"x,p,1\ny,q,1\n", ":1: this row names no node"},
           {"a,b\np,x\n", "expected the columns a, b and score, found 2 columns"},
           {"p,x,1,2\n", "`prior_columns` picks"}}) {
    EXPECT_THAT(samples::refusal_of([&] { priors(sample.text); }), HasSubstr(sample.expected));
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
