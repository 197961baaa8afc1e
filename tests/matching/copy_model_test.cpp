#include "matching/copies/copy_model.hpp"

#include <gtest/gtest.h>

#include "matching/copies/marks.hpp"
#include "matching/match_cases.hpp"
#include "matching/refine/overlap.hpp"

namespace fovea::matching::cases {
namespace {

TEST(LinkOdds, AreThoseOfASumOverTheParent) {
  const double in_parent = 1e-4;
  for (const auto& [kept_in_a, kept_in_b] : {std::pair{0.9, 0.9}, {0.5, 0.95}, {0.99, 0.3}}) {
    const double both = in_parent * kept_in_a * kept_in_b;
    const double only_a = in_parent * kept_in_a * (1 - kept_in_b);
    const double only_b = in_parent * (1 - kept_in_a) * kept_in_b;
    const double wanted = both * (1 - both - only_a - only_b) / (only_a * only_b);

    const Noise noise = Noise::independent(kept_in_b, kept_in_a);
    const float chance = chance_of_link(static_cast<float>(in_parent * kept_in_b));
    const float odds =
        LinkOdds::conserved(LinkOdds(noise.a).keeping(1), chance) / LinkOdds(noise.b).lost(1);
    EXPECT_NEAR(odds / wanted, 1, 1e-3);
  }
}

TEST(MarkAgreement, IsOneOnAverageBetweenUnrelatedLinks) {
  const GraphPair pair = generate_pair(MPI_COMM_SELF, {.nodes = 300, .weighted = true});
  const Links a(pair.a, {.weighted = true});
  const Links b(pair.b, {.weighted = true});
  const WeightScale scale_a(a);
  const WeightScale scale_b(b);
  const MarkAgreement agreement(scale_a, scale_b, /*directed=*/false);
  const auto marks_b = marks_of(b, scale_b);
  double sum = 0;
  for (const Mark x : marks_of(a, scale_a)) {
    for (const Mark y : marks_b) sum += agreement(x, y);
  }
  EXPECT_NEAR(sum / static_cast<double>(a.weights.size() * b.weights.size()), 1, 0.15);
}

TEST(Relatedness, TellsTheTruthFromAShuffledMatchingOfAPartitionedPair) {
  const GraphPair pair = generate_pair(MPI_COMM_WORLD, {.nodes = 500, .noise = 0.3});
  const PreparedPair prepared({MPI_COMM_WORLD}, Links(pair.a, {}), Links(pair.b, {}));
  const Overlap overlap = measure_overlap(prepared, pair.truth, {});
  EXPECT_NEAR(overlap.conserved, score_matching(pair.a, pair.b, pair.truth).conserved_edges, 1e-6);
  EXPECT_GT(relatedness(overlap), 0.99);

  std::vector<Node> shifted = pair.truth;
  for (Node& column : shifted) column = column == no_node ? no_node : (column + 1) % pair.b.nodes();
  EXPECT_TRUE(is_unrelated(relatedness(measure_overlap(prepared, shifted, {}))));
}

}  // namespace
}  // namespace fovea::matching::cases
