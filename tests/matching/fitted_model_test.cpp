#include <gmock/gmock.h>

#include "fovea/core/random.hpp"
#include "matching/model/neurons.hpp"
#include "matching/model/softmax_fit.hpp"

namespace fovea::matching::fitted {
namespace {

TEST(SoftmaxFit, RecoversTheWeightsThatDrewTheAnswers) {
  const Eigen::Vector2f truth(1.5F, -0.7F);
  Random random(5);
  Examples examples;
  for (int row = 0; row < 2000; ++row) {
    std::array<double, 3> odds{};
    for (double& one : odds) {
      const Eigen::Vector3f drawn(random.normal(), random.normal(), random.normal());
      examples.features.insert(examples.features.end(), {drawn[0], drawn[1]});
      examples.offsets.push_back(drawn[2]);
      one = std::exp(truth.dot(drawn.head<2>()) + drawn[2]);
    }
    double left = random.uniform() * (1 + odds[0] + odds[1] + odds[2]) - 1;
    std::int32_t answer = -1;
    while (left > 0) left -= odds[++answer];
    examples.rows.push_back({3, answer});
  }
  const Eigen::VectorXf found =
      SoftmaxFit(examples, Eigen::Vector2f::Zero()).improve(Eigen::Vector2f::Zero(), 20);
  EXPECT_NEAR(found[0], truth[0], 0.12);
  EXPECT_NEAR(found[1], truth[1], 0.12);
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
