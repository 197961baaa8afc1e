#include "core/exact_sum.hpp"

#include <gtest/gtest.h>

#include <limits>
#include <vector>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

double shared_out_sum(const std::vector<double>& terms) {
  ExactSum sum;
  for (std::size_t k = rank_of(MPI_COMM_WORLD); k < terms.size(); k += size_of(MPI_COMM_WORLD)) {
    sum.add(terms[k]);
  }
  return sum.total(MPI_COMM_WORLD);
}

TEST(ExactSum, CoversTheWholeRange) {
  using Limits = std::numeric_limits<double>;
  EXPECT_EQ(shared_out_sum({}), 0);
  EXPECT_EQ(shared_out_sum({1e300, -2.5, -1e300}), -2.5);
  EXPECT_EQ(shared_out_sum({Limits::denorm_min(), Limits::denorm_min()}), 2 * Limits::denorm_min());
  EXPECT_EQ(shared_out_sum({Limits::max(), Limits::max(), -Limits::max()}), Limits::max());
  EXPECT_EQ(shared_out_sum({Limits::infinity(), 1}), Limits::infinity());
}

TEST(ExactSum, TermsAndTheirNegativesCancelInAnyOrder) {
  Random random(1);
  std::vector<double> terms{0.1};
  for (int k = 0; k < 1000; ++k) {
    terms.push_back(std::ldexp(random.normal(), random.below(400) - 200));
    terms.push_back(-terms.back());
  }
  random.shuffle(terms);
  EXPECT_EQ(shared_out_sum(terms), 0.1);
}

}  // namespace
}  // namespace fovea
