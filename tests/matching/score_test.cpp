#include "fovea/matching/score.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/matching/generate.hpp"
#include "fovea/matching/pairs_file.hpp"
#include "io/sample_file.hpp"

namespace fovea::matching {
namespace {

using samples::graph_from;
using samples::SampleFile;
using testing::AllOf;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Scoring : public testing::Test {
 protected:
  Pairs pairs(std::string_view text) { return read_pairs(SampleFile(text).path(), a_, b_); }
  Score score(std::string_view text) {
    return score_matching(a_.graph, b_.graph, pairs(text).partners);
  }
  Evaluation evaluation(std::string_view matches, std::string_view truth,
                        std::string_view seeds = "a,b\n") {
    const MatchResult result = read_matches(SampleFile(matches).path(), a_, b_, notes_);
    const Truth true_pairs = read_truth(SampleFile(truth).path(), a_, b_, notes_);
    return evaluate(MPI_COMM_WORLD, result, true_pairs, pairs(seeds).partners);
  }

  std::vector<std::string> notes_;
  NamedGraph a_ = graph_from("a b 2\nb c 3\n");
  NamedGraph b_ = graph_from("x y 3\ny z 2\n");
};

TEST_F(Scoring, TakesTheMatchingAsGiven) {
  const Score given = score("a,b\na,x\nb,y\nc,z\n");
  EXPECT_EQ(given.product, 12);
  EXPECT_EQ(given.min_weight, 4);
  EXPECT_EQ(given.s3(), 1);
  EXPECT_EQ(score("a,b\na,z\nb,y\nc,x\n").product, 13);
  const Score crossed = score("a,b\na,y\nb,x\nc,z\n");
  EXPECT_EQ(crossed.edge_correctness(), 0.5);
  EXPECT_EQ(crossed.s3(), 1.0 / 3);
  EXPECT_EQ(score("a,b\na,x\nb,y\nc,\n").induced_conserved(), 1);
  EXPECT_EQ(score("a,b\n").induced_conserved(), 0);
}

TEST_F(Scoring, CountsLoopsOnceAndArcsByDirection) {
  a_ = graph_from("a a -2\na b 5\n");
  b_ = graph_from("x x 3\ny x 4\n");
  EXPECT_EQ(score("a,b\na,x\nb,y\n").product, 14);
  b_ = graph_from("x x 3\ny x 4\n", {.directed = true});
  EXPECT_EQ(score("a,b\na,x\nb,y\n").edge_correctness(), 2.0 / 3);
  a_ = graph_from("a a -2\na b 5\n", {.directed = true});
  EXPECT_EQ(score("a,b\na,x\nb,y\n").min_weight, -2);
}

TEST_F(Scoring, ReadsPairsByName) {
  const Pairs plain = pairs("a,b\na,x\nb,y\n");
  EXPECT_EQ(plain.count, 2);
  for (const char* text :
       {"B;A\r\ny;b\r\nx;a\r\nx;a\r\n", "a x\nb y\n", "a,b\na,x\nb,y\nc,NA\n,z\n",
        "a,b,confidence,rank\na,x,.6,1\na,y,.4,2\nb,y,.6,1\nb,x,.4,2\nc,,1,1\n"}) {
    EXPECT_EQ(pairs(text).partners, plain.partners) << text;
  }
  EXPECT_EQ(accuracy(MPI_COMM_WORLD, pairs("a,b\na,x\nb,z\nc,y\n").partners, plain.partners), 0.5);
}

TEST_F(Scoring, NamesTheLineOfABadPair) {
  const auto fails_with = [](const char* cause) {
    return ThrowsMessage<InputError>(
        AllOf(HasSubstr(cause), testing::ContainsRegex("(line |:)3:")));
  };
  EXPECT_THAT([&] { pairs("a,b\na,x\nq,y\n"); }, fails_with("first graph has no node"));
  EXPECT_THAT([&] { pairs("a,b\na,x\nb,q\n"); }, fails_with("second graph has no node"));
  EXPECT_THAT([&] { pairs("a,b\na,x\na,y\n"); },
              fails_with("first graph already has another partner, on line 2"));
  EXPECT_THAT([&] { pairs("a,b\na,x\nb,x\n"); },
              fails_with("second graph already has another partner, on line 2"));
  EXPECT_THROW(evaluation("a,b\n", "a,b\n"), InputError);
  EXPECT_THAT([&] { evaluation("a,b\n", "a,b\nx,a\ny,b\n"); },
              ThrowsMessage<InputError>(HasSubstr("names no node")));
}

TEST_F(Scoring, RanksCandidatesByProbabilityWithoutTheSeeds) {
  const char* const matches =
      "a,b,confidence,rank\na,x,0.95,1\nb,z,0.25,1\nb,y,0.5,2\nc,y,0.5,1\nc,x,0.3,2\nc,z,0.1,3\n";
  const Evaluation all = evaluation(matches, "a,x\nb,y\nc,z\n");
  EXPECT_EQ(all.accuracy, 1.0 / 3);
  EXPECT_EQ(all.hits_at_1, 2.0 / 3);
  EXPECT_EQ(all.hits_at_10, 1);
  EXPECT_DOUBLE_EQ(all.mrr, (1 + 1 + 1.0 / 3) / 3);
  EXPECT_THAT(all.calibration, testing::ElementsAre(testing::FieldsAre(0.2, 0.3, 1, 0.25, 0),
                                                    testing::FieldsAre(0.5, 0.6, 1, 0.5, 0),
                                                    testing::FieldsAre(0.95, 1, 1, 0.95F, 1)));
  const Evaluation unseeded = evaluation(matches, "a,x\nb,y\nc,z\n", "a,b\na,x\n");
  EXPECT_EQ(unseeded.hits_at_1, 0.5);
  EXPECT_EQ(unseeded.calibration.size(), 2);
}

TEST_F(Scoring, CountsEitherTruePartnerAndSkipsUnknownNodes) {  // F9
  for (const char* matches : {"a,b\na,x\nb,z\n", "a,b\na,y\nb,z\n"}) {
    const Evaluation found = evaluation(matches, "a,b\na,x\na,y\nb,z\nlost,x\n");
    EXPECT_EQ(found.accuracy, 1);
    EXPECT_EQ(found.hits_at_1, 1);
  }
  EXPECT_THAT(notes_, testing::Contains(HasSubstr(":5: skipped 1 of 4 rows")));
}

std::map<std::pair<Node, Node>, double> edges_of_whole(const Graph& distributed) {
  const Graph graph = replicate(distributed);
  std::map<std::pair<Node, Node>, double> edges;
  for (Node node = 0; node < graph.nodes(); ++node) {
    for (auto entry = graph.offsets[node]; entry < graph.offsets[node + 1]; ++entry) {
      edges[{node, graph.neighbours[entry]}] = graph.weight(entry);
    }
  }
  return edges;
}

TEST(Score, AgreesWithAPlainCountOnRandomPairs) {
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    const bool directed = seed % 2 == 0;
    const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 150,
                                                          .directed = directed,
                                                          .weighted = true,
                                                          .node_noise = 0.1,
                                                          .weight_noise = 0.5,
                                                          .seed = seed});
    const auto partners = all_gather(MPI_COMM_WORLD, pair.truth);
    const std::set<Node> taken(partners.begin(), partners.end());
    const auto in_b = edges_of_whole(pair.b);
    Score plain;
    for (const auto& [ends, weight] : edges_of_whole(pair.a)) {
      ++plain.edges;
      const auto image = in_b.find({partners[ends.first], partners[ends.second]});
      if (image == in_b.end()) continue;
      ++plain.conserved_edges;
      plain.min_weight += std::min(weight, image->second);
      plain.product += weight * image->second;
    }
    for (const auto& [ends, weight] : in_b) {
      plain.induced_edges += taken.contains(ends.first) && taken.contains(ends.second) ? 1 : 0;
    }
    const int entries = directed ? 1 : 2;
    const Score score = score_matching(pair.a, pair.b, pair.truth);
    EXPECT_EQ(score.edges * entries, plain.edges);
    EXPECT_EQ(score.induced_edges * entries, plain.induced_edges);
    EXPECT_EQ(score.conserved_edges * entries, plain.conserved_edges);
    EXPECT_EQ(score.min_weight * entries, plain.min_weight);
    EXPECT_EQ(score.product * entries, plain.product);
  }
}

}  // namespace
}  // namespace fovea::matching
