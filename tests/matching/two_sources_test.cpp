#include <gmock/gmock.h>

#include "core/random.hpp"
#include "fovea/matching/score.hpp"
#include "fovea/run/stop.hpp"
#include "io/sample_file.hpp"
#include "matching/match_cases.hpp"
#include "petsc_option.hpp"
#include "run/scratch_path.hpp"

namespace fovea::matching::cases {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Too noisy for growth alone, but not for its types and vectors.
const PairOptions faint_shape{.model = GraphModel::er,
                              .nodes = 500,
                              .degree = 6,
                              .directed = true,
                              .noise = 0.5,
                              .types = 12,
                              .vectors = 24,
                              .vector_noise = 0.9};

Knowledge vectors_of(const GraphPair& pair, std::vector<Node> seeds = {}) {
  return {.seeds = std::move(seeds),
          .attributes_a = pair.attributes_a,
          .attributes_b = pair.attributes_b};
}

/// The report of a match, on all ranks.
std::string report_of(const GraphPair& pair, const Knowledge& knowledge) {
  fovea::Run run(pair.a.comm, {.on_message = [](Severity, std::string_view) {}});
  std::ignore = match(pair.a, pair.b, knowledge, {}, run);
  std::string report = run.report();
  broadcast(pair.a.comm, report);
  return report;
}

/// Graphs that share nothing, and a truth that only a clue can know.
GraphPair unrelated_pair() {
  GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 400});
  pair.b = generate_pair(MPI_COMM_WORLD, {.nodes = 400, .seed = 2}).b;
  return pair;
}

TEST(TwoSources, GraphsAndCluesTogetherBeatEither) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, faint_shape);
  const Knowledge knowledge = vectors_of(pair, some_truth(pair, 8));
  const MatchResult result = solved(pair, {}, knowledge);
  const double right = share_right(pair, result);
  EXPECT_GT(right, share_right(pair, solved(pair, {.trust_clues = 1}, knowledge)) + 0.1);
  EXPECT_GT(right, share_right(pair, solved(pair, {.trust_clues = 0}, knowledge)) + 0.03);
  MatchResult of_true_pairs = result;
  for (std::size_t row = 0; row < pair.truth.size(); ++row) {
    if (pair.truth[row] == no_node) of_true_pairs.confidence[row] = 0;
  }
  EXPECT_NEAR(mean_confidence(pair, of_true_pairs), right, 0.05);
  EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
  EXPECT_FALSE(result.unrelated);
  const std::string report = report_of(pair, knowledge);
  EXPECT_THAT(report, HasSubstr("held_out_accuracy"));
  EXPECT_THAT(report, HasSubstr("type_pairs"));
}

TEST(TwoSources, CluesNeedNoSeeds) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, faint_shape);
  EXPECT_GT(share_right(pair, solved(pair, {}, vectors_of(pair))),
            share_right(pair, solved(pair, {.trust_clues = 1}, vectors_of(pair))) + 0.2);
}

TEST(TwoSources, HalfTrustIsTheFittedBalance) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, faint_shape);
  const MatchResult by_default = solved(pair, {.effort = Effort::fast}, vectors_of(pair));
  const MatchResult half =
      solved(pair, {.effort = Effort::fast, .trust_clues = 0.5}, vectors_of(pair));
  EXPECT_EQ(half.partners, by_default.partners);
  EXPECT_EQ(half.confidence, by_default.confidence);
}

TEST(TwoSources, AGrowthThatFailsCostsACluesAnswerNoConfidence) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD, {.model = GraphModel::er, .nodes = 1000, .noise = 0.5, .vectors = 32});
  const MatchResult result = solved(pair, {}, vectors_of(pair));
  EXPECT_GT(share_right(pair, result), 0.8);
  EXPECT_NEAR(mean_confidence(pair, result), share_right(pair, result), 0.1);
}

TEST(TwoSources, WeakVectorsOnALooseFitAreRelated) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 500, .noise = 0.5, .vectors = 16});
  const MatchResult result = solved(pair, {}, vectors_of(pair));
  EXPECT_FALSE(result.unrelated);
  EXPECT_GT(share_right(pair, result), 0.5);
  EXPECT_NEAR(mean_confidence(pair, result), share_right(pair, result), 0.1);
}

TEST(TwoSources, AFewSeedsDoNoWorseThanNone) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD, {.nodes = 2600, .degree = 6, .directed = true, .noise = 0.3, .types = 12});
  const MatchOptions options{.effort = Effort::fast};
  const Knowledge few{.seeds = some_truth(pair, 160)};
  const double without = share_right(pair, solved(pair, options));
  EXPECT_GT(without, 0.8);
  EXPECT_GT(share_right(pair, solved(pair, options, few)), without - 0.02);
}

TEST(TwoSources, NeitherRanksNorStopsChangeTheAnswer) {
  const GraphPair whole = generate_pair(MPI_COMM_SELF, faint_shape);
  const MatchResult alone =
      solved(whole, {.top = 3, .trust_clues = 0.6}, vectors_of(whole, some_truth(whole, 8)));
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, faint_shape);
  const ScratchPath scratch;
  std::optional<MatchResult> resumed;
  int stops = 0;
  while (!resumed) {
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = scratch.path()});
    if (stops < 20) request_stop();
    try {
      resumed = match(pair.a, pair.b, vectors_of(pair, some_truth(pair, 8)),
                      {.top = 3, .trust_clues = 0.6, .ranks_per_node = 2}, run);
    } catch (const Interrupted&) {
      ++stops;
    }
  }
  take_stop_request();
  EXPECT_GT(stops, 10);
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, resumed->partners), alone.partners);
  EXPECT_EQ(all_gather(MPI_COMM_WORLD, resumed->confidence), alone.confidence);
}

TEST(TwoSources, AStockStepperMovesTheField) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, faint_shape);
  const MatchOptions options{.effort = Effort::fast, .trust_clues = 0.6};
  const MatchResult fused = solved(pair, options, vectors_of(pair));
  const PetscOption type("-ts_type", "rk");
  const MatchResult stock = solved(pair, options, vectors_of(pair));
  EXPECT_NEAR(share_right(pair, stock), share_right(pair, fused), 0.04);
  EXPECT_NE(all_gather(MPI_COMM_WORLD, stock.confidence),
            all_gather(MPI_COMM_WORLD, fused.confidence));
}

TEST(TwoSources, APriorOrAStartIsAFloor) {
  const GraphPair pair = unrelated_pair();
  Knowledge with_prior;
  for (Node row = 0; row < std::ssize(pair.truth); ++row) {
    if (pair.truth[row] != no_node)
      with_prior.priors.push_back({pair.a.rows.first() + row, pair.truth[row], 1});
  }
  EXPECT_GT(share_right(pair, solved(pair, {}, with_prior)), 0.98);
  EXPECT_GT(share_right(pair, solved(pair, {}, {.start = pair.truth})), 0.98);
}

TEST(TwoSources, RowsInDoubtConserveEdgesAndSureOnesStay) {
  const GraphPair pair = unrelated_pair();
  Knowledge knowledge;
  const std::vector<Node> favoured = some_truth(pair, 4);
  for (Node row = 0; row < std::ssize(favoured); ++row) {
    if (favoured[row] != no_node)
      knowledge.priors.push_back({pair.a.rows.first() + row, favoured[row], 1});
  }
  const MatchResult result = solved(pair, {}, knowledge);
  for (std::size_t row = 0; row < favoured.size(); ++row) {
    if (favoured[row] == no_node) {
      EXPECT_LT(result.confidence[row], 0.5);
    } else {
      EXPECT_EQ(result.partners[row], favoured[row]);
    }
  }
  EXPECT_GT(score_matching(pair.a, pair.b, result.partners).s3(), 0.15);
  EXPECT_TRUE(is_one_to_one(MPI_COMM_WORLD, result));
  EXPECT_EQ(solved(pair, {.top = 10}, knowledge).partners, result.partners);
}

TEST(TwoSources, SmallTypedPairsGainByTheirTypes) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD, {.nodes = 800, .degree = 6, .directed = true, .noise = 0.3, .types = 12});
  const MatchResult result = solved(pair, {});
  EXPECT_GT(share_right(pair, result), 0.88);
  EXPECT_LT(mean_confidence(pair, result), share_right(pair, result) + 0.03);
}

TEST(TwoSources, WeightedCopiesWithTwoLayersAreRefined) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD, {.nodes = 400, .degree = 5, .weighted = true, .noise = 0.25, .types = 2});
  EXPECT_THAT(report_of(pair, {}), Not(HasSubstr("field_weights")));
}

TEST(TwoSources, WeightedCopiesLoseNothingByManySeeds) {
  const GraphPair pair = generate_pair(
      MPI_COMM_WORLD,
      {.nodes = 800, .degree = 5, .weighted = true, .noise = 0.3, .weight_noise = 0.1});
  const Knowledge knowledge{.seeds = some_truth(pair, 4)};
  EXPECT_GE(share_right(pair, solved(pair, {}, knowledge)), share_right(pair, solved(pair, {})));
  EXPECT_THAT(report_of(pair, knowledge), Not(HasSubstr("held_out_accuracy")));
}

TEST(TwoSources, VectorsAndTypesThatSayNothingDoNoHarm) {
  PairOptions shape{.nodes = 600, .noise = 0.2};
  GraphPair pair = generate_pair(MPI_COMM_WORLD, shape);
  const double plain = share_right(pair, solved(pair, {}));
  shape.vectors = 16;
  shape.vector_noise = 1000;
  EXPECT_EQ(share_right(pair, solved(pair, {}, vectors_of(generate_pair(MPI_COMM_WORLD, shape)))),
            plain);

  shape.types = 8;
  pair.a = generate_pair(MPI_COMM_WORLD, shape).a;
  shape.types = 5;
  pair.b = generate_pair(MPI_COMM_WORLD, shape).b;
  // The same draw of each edge's type must not show through.
  const auto first = sum_before(MPI_COMM_WORLD, std::ssize(pair.b.types.types));
  for (std::size_t k = 0; k < pair.b.types.types.size(); ++k)
    pair.b.types.types[k] = Random(first + k).below(5);
  EXPECT_EQ(share_right(pair, solved(pair, {})), plain);
}

TEST(TwoSources, NoiseOnUnrelatedGraphsMakesNoRowSure) {
  for (const int width : {16, 40}) {
    GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 250, .vectors = width});
    GraphPair other = generate_pair(MPI_COMM_WORLD, {.nodes = 250, .vectors = width, .seed = 2});
    pair.b = std::move(other.b);
    pair.attributes_b = std::move(other.attributes_b);
    const MatchResult result = solved(pair, {}, vectors_of(pair));
    EXPECT_LT(mean_confidence(pair, result), 0.05);
    EXPECT_THAT(result.confidence, testing::Each(testing::Lt(0.95)));
  }
}

TEST(TwoSources, CategoriesStartAGrowthThatStructureCannot) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::regular, .nodes = 700, .degree = 6});
  Knowledge knowledge{.attributes_a = {{true}}, .attributes_b = {{true}}};
  for (const Node column : pair.truth) knowledge.attributes_a.values.push_back(column % 30);
  for (Node row = 0; row < pair.b.rows.owned(); ++row)
    knowledge.attributes_b.values.push_back((pair.b.rows.first() + row) % 30);
  EXPECT_GT(share_right(pair, solved(pair, {}, knowledge)), 0.95);
}

TEST(TwoSources, TypesTellAPathsEndsApart) {
  const NamedGraph a =
      samples::graph_from("source,target,layer\na,b,chem\nb,c,gap\nc,d,chem\nd,e,chem\n");
  const NamedGraph b =
      samples::graph_from("source,target,layer\np,q,chem\nq,r,chem\nr,s,gap\ns,t,chem\n");
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    fovea::Run run(MPI_COMM_WORLD);
    const auto partners =
        all_gather(MPI_COMM_WORLD, match(a.graph, b.graph, {}, {.seed = seed}, run).partners);
    const StringList rows = samples::all_names(a);
    const StringList columns = b.names.names_of(partners);
    for (std::size_t row = 0; row < rows.size(); ++row)
      EXPECT_EQ(columns[row], std::string(1, "tsrqp"[rows[row][0] - 'a']));
  }
}

TEST(TwoSources, SeedsThatTheGraphsContradictAreReported) {
  const GraphPair pair =
      generate_pair(MPI_COMM_WORLD, {.model = GraphModel::er, .nodes = 400, .degree = 16});
  EXPECT_THAT(report_of(pair, {.seeds = some_truth(pair, 4)}),
              Not(HasSubstr("contradicted_seeds")));
  std::vector<Node> wrong = some_truth(pair, 4);
  for (Node& column : wrong) column = column == no_node ? no_node : (column + 1) % pair.b.nodes();
  EXPECT_THAT(report_of(pair, {.seeds = wrong}), HasSubstr("contradicted_seeds"));
}

}  // namespace
}  // namespace fovea::matching::cases
