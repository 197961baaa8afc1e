#include "fovea/io/qaplib.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fovea/core/error.hpp"

namespace fovea {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::string_view three_facilities = "3\n0 5 2\n5 0 1\n2 1 0\n0 3 6\n3 0 1\n6 1 0\n";

QapInstance instance_from(std::string_view text) {
  TextSource source("x.dat", text);
  return read_qap_instance(source);
}

QapSolutionFile solution_from(std::string_view text) {
  TextSource source("x.sln", text);
  return read_qap_solution(source, instance_from(three_facilities));
}

TEST(Qaplib, CostUsesThePermutationAndNotItsInverse) {
  const QapInstance instance = instance_from(three_facilities);
  EXPECT_EQ(instance.cost(std::vector{1, 2, 0}), 34);
  EXPECT_EQ(instance.cost(std::vector{2, 0, 1}), 70);
  EXPECT_EQ(format_qap_solution({34, {1, 2, 0}}), "3 34\n2 3 1\n");
}

TEST(Qaplib, ReadsInstancesHoweverTheyAreSaved) {
  for (const char* text : {"2\n1 2 3\n4 5 6 7\n-8", "2 99\n\n1 2\n3 4\n\n5 6\n7 -8\n",
                           "\xEF\xBB\xBF# two\r\n2\r\n1,2\r\n3,4\r\n5;6\r\n7;-8\r\n",
                           "2.0\n1.000e+00 2.0\n3 4\n5 6\n+7 -8.0e0\n"}) {
    const QapInstance instance = instance_from(text);
    EXPECT_THAT(instance.flow, testing::ElementsAre(1, 2, 3, 4)) << text;
    EXPECT_THAT(instance.distance, testing::ElementsAre(5, 6, 7, -8)) << text;
  }
  EXPECT_EQ(instance_from("1 9007199254740993 1").flow[0], 9007199254740993);
}

TEST(Qaplib, NamesWhatIsWrongWithAnInstance) {
  for (const auto& sample : std::vector<std::pair<const char*, const char*>>{
           {"2\n1 2 3 4 5 6 7", "take 8 numbers, but 7"},
           {"2\n1 2 3 4 5 6 7 8 9", "take 8 numbers, but 9"},
           {"2\n1 2\n3 nan", "nan"},
           {"1\n0.5 1", "power of ten"},
           {"1\n99999999999999999999 1", "fits 64 bits"},
           {"1\n4000000000 4000000000", "2^62"},
           {"2000000000\n1", "from 1 to 5000"},
           {"0", "from 1 to 5000"},
           {"# nothing", "found nothing"}}) {
    EXPECT_THAT([&] { instance_from(sample.first); },
                ThrowsMessage<InputError>(HasSubstr(sample.second)));
  }
}

TEST(Qaplib, ReadsASolutionTheWayThatGivesItsCost) {
  const QapAssignment best{34, {1, 2, 0}};
  EXPECT_EQ(solution_from("3 34\n2,3,1").assignment, best);
  EXPECT_EQ(solution_from("3 34\n1 2 0").assignment, best);
  EXPECT_EQ(solution_from("3 34\n3 1 2").assignment, best);
  EXPECT_TRUE(solution_from("3 34\n3 1 2").inverted);
  EXPECT_THAT(
      [] { solution_from("3 35\n2 3 1"); },
      ThrowsMessage<InputError>(HasSubstr("35, but its permutation costs 34 and the inverse 70")));
  EXPECT_THAT([] { solution_from("3 34\n2 2 1"); }, ThrowsMessage<InputError>(HasSubstr("once")));
  EXPECT_THAT([] { solution_from("2 34\n2 1"); },
              ThrowsMessage<InputError>(HasSubstr("for 2 facilities")));
}

}  // namespace
}  // namespace fovea
