#include <gmock/gmock.h>

#include "core/random.hpp"
#include "matching/model/neurons.hpp"
#include "matching/model/softmax_fit.hpp"

namespace fovea::matching::fitted {
namespace {

/// Rows of three candidates with normal features, whose answers the weights draw.
Examples drawn_examples(const Eigen::VectorXf& weights, int rows) {
  Random random(5);
  Examples examples;
  for (int row = 0; row < rows; ++row) {
    std::array<double, 3> odds{};
    for (double& one : odds) {
      double field = examples.offsets.emplace_back(random.normal());
      for (const float weight : weights)
        field += weight * examples.features.emplace_back(random.normal());
      one = std::exp(field);
    }
    double left = random.uniform() * (1 + odds[0] + odds[1] + odds[2]) - 1;
    std::int32_t answer = -1;
    while (left > 0) left -= odds[++answer];
    examples.rows.push_back({3, answer});
  }
  return examples;
}

TEST(SoftmaxFit, RecoversTheWeightsThatDrewTheAnswers) {
  const Eigen::Vector2f truth(1.5F, -0.7F);
  const Examples examples = drawn_examples(truth, 2000);
  const Eigen::VectorXf found =
      SoftmaxFit(examples, {Eigen::Vector2f::Zero()}).improve(Eigen::Vector2f::Zero(), 20);
  EXPECT_NEAR(found[0], truth[0], 0.12);
  EXPECT_NEAR(found[1], truth[1], 0.12);
}

TEST(SoftmaxFit, AGroupOfIdleFeaturesKeepsItsPriorMean) {
  const Eigen::VectorXf zero = Eigen::VectorXf::Zero(22);
  Eigen::VectorXf truth = zero;
  truth.head(2) << 1.5F, -1;
  const Examples examples = drawn_examples(truth, 150);
  const Eigen::VectorXf plain = SoftmaxFit(examples, {zero}).improve(zero, 20);
  const Eigen::VectorXf grouped =
      SoftmaxFit(examples, {.mean = zero, .group_sizes = {2, 20}}).improve(zero, 20);
  EXPECT_LT(grouped.tail(20).norm(), plain.tail(20).norm() / 2);
  EXPECT_LT((grouped - truth).head(2).norm(), 0.4);
}

TEST(Neurons, RowsWithWeakerOddsThanTheAnchorsAreTakenToLackPartners) {
  constexpr Node rows = 100;
  const auto no_partner_odds = [](float odds_of_odd_rows) {
    Neurons neurons(MPI_COMM_SELF, Partition::even(MPI_COMM_SELF, rows), rows, 4, {});
    std::vector<Neurons::Candidate> candidates;
    std::vector<Edge> anchors;
    for (Node row = 0; row < rows; ++row) {
      neurons.list(row, std::array{row}, candidates);
      candidates[0].odds = row % 2 == 1 ? odds_of_odd_rows : row % 16 == 0 ? 1 : 1000;
      neurons.store(row, candidates);
      if (row % 2 == 0) anchors.push_back({row, row});
    }
    neurons.fit_no_partner_odds(anchors);
    return neurons.no_partner_odds;
  };
  EXPECT_EQ(no_partner_odds(1000), 0);
  EXPECT_GT(no_partner_odds(1), 3);
}

// Belief propagation is exact where rows and columns form a tree: here, two rows share one column.
TEST(Neurons, ChancesAreTheMarginalsOverAllMatchings) {
  const std::array<std::array<float, 2>, 2> odds{
      {{2, 5}, {7, 3}}};  // Row r has the columns r and r + 1.
  Neurons neurons(MPI_COMM_SELF, Partition::even(MPI_COMM_SELF, 2), 3, 4, {});
  std::vector<Neurons::Candidate> candidates;
  for (Node row = 0; row < 2; ++row) {
    neurons.list(row, std::array{row, row + 1}, candidates);
    for (int k = 0; k < 2; ++k) candidates[k].odds = odds[row][k];
    neurons.store(row, candidates);
  }
  neurons.relax_prices(30);
  const double all_matchings = (1 + 2 + 5) * (1 + 7 + 3) - 5 * 7;
  const MatchResult result = neurons.round(2);
  EXPECT_THAT(result.partners, testing::ElementsAre(0, 2));
  EXPECT_NEAR(result.confidence[0], 2 * (1 + 7 + 3) / all_matchings, 1e-3);
  EXPECT_NEAR(result.confidence[1], 3 * (1 + 2 + 5) / all_matchings, 1e-3);
}

}  // namespace
}  // namespace fovea::matching::fitted
