#include <gmock/gmock.h>

#include <numeric>

#include "core/random.hpp"
#include "matching/evidence/clue_kinds.hpp"
#include "matching/evidence/embedding.hpp"
#include "matching/evidence/structure.hpp"
#include "matching/match_cases.hpp"

namespace fovea::matching::fitted {
namespace {

/// A pair that each rank holds whole, and a network that believes the truth.
struct Scene {
  explicit Scene(const PairOptions& options)
      : pair(generate_pair(MPI_COMM_SELF, options)),
        a(pair.a, {.directed = options.directed}),
        b(pair.b, {.directed = options.directed}),
        labelled(Machine{}, pair.a, a, pair.b, b),
        beliefs(Machine{}, pair.a.nodes(), pair.b.nodes()),
        survival(labelled) {
    std::vector<Beliefs::OfRow> rows(pair.truth.size());
    for (std::size_t row = 0; row < rows.size(); ++row) {
      if (pair.truth[row] != no_node) rows[row][0] = {pair.truth[row], 1};
    }
    beliefs.publish(rows, std::vector<char>(pair.b.nodes()));
    survival.count(beliefs);
  }

  [[nodiscard]] ClueContext context() const { return {Machine{}, a, b}; }

  /// The features of a row with every column.
  [[nodiscard]] Eigen::ArrayXXf features(Evidence& evidence, Node row) const {
    std::vector<Node> columns;
    evidence.propose(row, columns);
    columns.resize(pair.b.nodes());
    std::iota(columns.begin(), columns.end(), 0);
    Eigen::ArrayXXf out =
        Eigen::ArrayXXf::Zero(padded_size(columns.size()), std::ssize(evidence.default_weights()));
    evidence.describe(row, columns, {out.data(), out.rows(), out.cols()});
    return out.topRows(std::ssize(columns));
  }

  /// The share of the true pairs that score highest in their row, in one feature.
  [[nodiscard]] double share_on_top(Evidence& evidence, int feature) const {
    evidence.listen(beliefs);
    double on_top = 0;
    double all = 0;
    for (Node row = 0; row < pair.a.nodes(); ++row) {
      if (pair.truth[row] == no_node) continue;
      const Eigen::ArrayXf scores = features(evidence, row).col(feature);
      on_top += (scores >= scores[pair.truth[row]]).count() == 1 ? 1 : 0;
      ++all;
    }
    return on_top / all;
  }

  GraphPair pair;
  Links a;
  Links b;
  LabelledPair labelled;
  Beliefs beliefs;
  Survival survival;
};

TEST(Evidence, ConservedLinksAreCountedExactly) {
  const Scene scene({.nodes = 60, .noise = 0.3});
  const auto evidence = make_link_evidence(scene.labelled, scene.survival, 16);
  evidence->listen(scene.beliefs);
  for (Node row = 0; row < scene.pair.a.nodes(); ++row) {
    const Eigen::ArrayXXf features = scene.features(*evidence, row);
    for (Node column = 0; column < scene.pair.b.nodes(); ++column) {
      const auto conserved = std::ranges::count_if(scene.a[row], [&](Node neighbour) {
        return std::ranges::binary_search(scene.b[column], scene.pair.truth[neighbour]);
      });
      ASSERT_NEAR(features(column, 1), std::sqrt(conserved), 1e-3);
    }
  }
}

TEST(Evidence, SurroundingsSingleOutTheTruePartner) {
  const Scene scene({.model = GraphModel::er, .nodes = 80, .degree = 5});
  EXPECT_GT(scene.share_on_top(*make_two_hop_evidence(scene.labelled, 64), 0), 0.85);
}

TEST(Evidence, LocalShapesOfExactCopiesAreEqual) {
  const Scene scene({.nodes = 60, .noise = 0});
  const auto evidence = make_shape_evidence(scene.labelled);
  for (Node row = 0; row < scene.pair.a.nodes(); ++row) {
    if (scene.pair.truth[row] == no_node) continue;
    const Eigen::ArrayXXf features = scene.features(*evidence, row);
    EXPECT_LT(features.row(scene.pair.truth[row]).head<8>().abs().maxCoeff(), 0.01);
    EXPECT_EQ(features(scene.pair.truth[row], 8), 1);
    EXPECT_GT(features.abs().maxCoeff(), 0.1);
  }
}

TEST(Evidence, EachTypeSurvivesAsExactlyOneOther) {
  const Scene scene({.nodes = 150, .directed = true, .types = 6});
  std::set<EdgeType> in_a;
  std::set<EdgeType> in_b;
  const auto meetings = type_meetings(scene.survival, scene.labelled);
  for (const auto& [types, links] : meetings) {
    // Arcs both ways between two nodes let a few other types meet.
    if (links < 20) continue;
    EXPECT_TRUE(in_a.insert(types.first).second);
    EXPECT_TRUE(in_b.insert(types.second).second);
  }
  EXPECT_EQ(in_a.size(), 6);
}

TEST(Evidence, ProfilesOfTypesSingleOutTheTruePartner) {
  const Scene scene({.model = GraphModel::er, .nodes = 80, .noise = 0.05, .types = 30});
  EXPECT_GT(scene.share_on_top(*make_label_profile_evidence(scene.labelled, scene.survival), 0),
            0.8);
}

TEST(Evidence, VectorsHaveTheirCosine) {
  const Scene scene({.nodes = 100, .vectors = 40, .vector_noise = 0.5});
  std::vector<int> columns(40);
  std::iota(columns.begin(), columns.end(), 0);
  const auto clue =
      make_vector_clue(scene.context(), scene.pair.attributes_a, scene.pair.attributes_b, columns);
  EXPECT_GT(scene.share_on_top(*clue, 0), 0.99);
  double sum = 0;
  double pairs = 0;
  for (Node row = 0; row < scene.pair.a.nodes(); ++row) {
    if (scene.pair.truth[row] == no_node) continue;
    sum += scene.features(*clue, row)(scene.pair.truth[row], 1);
    ++pairs;
  }
  EXPECT_NEAR(sum / pairs, 1 / (1 + 0.5 * 0.5), 0.03);
}

TEST(Evidence, TextsMatchDespiteCaseBlanksAndSlips) {
  const Scene scene({.model = GraphModel::er, .nodes = 80});
  StringList in_a;
  StringList in_b;
  const auto word_of = [](Node column, char first_letter, char blank) {
    Random random(column);
    std::string word(14, blank);
    for (int k = 0; k < 14; ++k)
      word[k] = k == 6 ? blank : static_cast<char>(first_letter + random.below(26));
    return word;
  };
  for (const Node column : scene.pair.truth) in_a.push_back(word_of(column, 'A', '_').erase(3, 1));
  for (Node column = 0; column < scene.pair.b.nodes(); ++column)
    in_b.push_back(word_of(column, 'a', ' '));
  EXPECT_EQ(scene.share_on_top(*make_text_clue(scene.context(), in_a, in_b), 0), 1);
}

TEST(Evidence, APriorHasNoUnit) {
  const Scene scene({.nodes = 40});
  const auto clue_at = [&](double unit) {
    std::vector<Prior> priors;
    for (Node cell = 0; cell < 40 * 40; cell += 3) {
      priors.push_back({cell / 40, cell % 40, unit * std::exp(Random(cell).normal())});
    }
    priors.push_back({0, 1, -unit});
    return make_prior_clue(scene.context(), priors);
  };
  const auto small = clue_at(1e-6);
  const auto large = clue_at(1e9);
  for (Node column = 0; column < 40; ++column)
    EXPECT_NEAR(small->nats(3, column, Tail::heavy), large->nats(3, column, Tail::heavy), 1e-3);
  EXPECT_GT(small->nats(0, 0, Tail::heavy), 0);
  EXPECT_LT(small->nats(0, 1, Tail::heavy), 0);
  EXPECT_EQ(small->nats(0, 2, Tail::heavy), 0);
}

}  // namespace
}  // namespace fovea::matching::fitted
