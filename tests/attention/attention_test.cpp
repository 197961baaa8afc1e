#include "fovea/attention/attention.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "fovea/core/comm.hpp"
#include "fovea/core/random.hpp"

namespace fovea {
namespace {

TEST(Attention, IndependentTakesTheLargestBenefitsAndBreaksTiesById) {
  constexpr Node total = 200;
  for (const Node count : {1, 7, 60, 199}) {
    const auto benefit = [&](Node id) { return static_cast<float>(keyed_bits(count, id) % 9); };
    Benefits benefits(Partition::even(MPI_COMM_WORLD, total));
    const Partition& units = benefits.units();
    for (Node unit = 0; unit < units.owned(); ++unit) {
      benefits.set(unit, benefit(units.first() + unit));
    }
    Window window = make_attention(MPI_COMM_WORLD, {.count = count})->choose(benefits);
    for (Node& unit : window.units) unit += units.first();

    std::vector<Node> expected(total);
    std::iota(expected.begin(), expected.end(), 0);
    std::ranges::stable_sort(expected, std::greater{}, benefit);
    expected.resize(count);
    std::erase_if(expected, [&](Node id) { return benefit(id) == 0; });
    std::ranges::sort(expected);
    EXPECT_EQ(all_gather(MPI_COMM_WORLD, window.units), expected);
  }
}

}  // namespace
}  // namespace fovea
