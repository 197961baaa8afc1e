#include "run/scaling.hpp"

#include <gmock/gmock.h>

#include <map>

#include "fovea/core/error.hpp"
#include "fovea/run/run.hpp"

namespace fovea {
namespace {

SavedReport timed_run(double seconds, const std::vector<double>& compute) {
  return {.command = "match",
          .ranks = static_cast<int>(compute.size()),
          .seconds = seconds,
          .solve_seconds = seconds - 2,
          .compute_seconds = compute};
}

TEST(Scaling, ComparesTheFastestRunsWithTheSmallestRankCount) {
  const auto rows =
      compare_runs({timed_run(9, {1, 1, 1, 1}), timed_run(10, {8, 8}), timed_run(8, {6, 2, 4, 4})},
                   ScalingKind::strong);
  ASSERT_EQ(rows.size(), 2U);
  EXPECT_DOUBLE_EQ(rows[1].speedup, 1.25);
  EXPECT_DOUBLE_EQ(rows[1].efficiency, 0.625);
  EXPECT_DOUBLE_EQ(rows[1].solve_efficiency, 8.0 / 6 / 2);
  EXPECT_DOUBLE_EQ(rows[1].imbalance, 1.5);
  EXPECT_THAT(scaling_csv(rows), testing::HasSubstr("\n4,8,6,1.2500,0.6250,0.6667,6,1.5000,"));
}

TEST(Scaling, WeakEfficiencyIsTheRatioOfTimes) {
  const auto rows = compare_runs({timed_run(8, {8}), timed_run(10, {8, 8})}, ScalingKind::weak);
  EXPECT_DOUBLE_EQ(rows[1].efficiency, 0.8);
  EXPECT_DOUBLE_EQ(rows[1].speedup, 1.6);
}

TEST(Scaling, PlotsNameTheProblemSplitTheTimeAndMarkSharedCores) {
  SavedReport alone = timed_run(8, {7});
  alone.problem = "a.edges, b.edges";
  SavedReport crowded = timed_run(6, {1, 2, 2, 3});
  crowded.mpi_seconds = {4, 3, 3, 2};
  crowded.shares_cores = true;
  const auto rows = compare_runs({alone, crowded}, ScalingKind::strong);
  EXPECT_EQ(scaling_title(rows, ScalingKind::strong),
            "Strong scaling of fovea match on a.edges, b.edges (*: ranks shared cores)");
  const auto listed = scaling_panels(rows);
  std::map<std::string, Panel> panels(listed.begin(), listed.end());
  const Panel& speedup = panels["speedup"];
  EXPECT_TRUE(speedup.log_x && speedup.log_y);
  EXPECT_EQ(speedup.curves.at(1).y, speedup.curves.at(1).x);
  EXPECT_THAT(speedup.ticks, testing::ElementsAre("1", "4*"));
  std::vector<double> layers;
  for (const Curve& layer : panels["communication"].curves) layers.push_back(layer.y.at(1));
  EXPECT_THAT(layers, testing::ElementsAre(2, 3, 1));
}

TEST(Scaling, RefusesAMixOfCommands) {
  SavedReport other = timed_run(5, {1, 1});
  other.command = "relax";
  EXPECT_THROW(static_cast<void>(compare_runs({timed_run(8, {8}), other}, ScalingKind::strong)),
               InputError);
}

TEST(SavedReports, BecomePanelsWhoseTextStaysText) {
  fovea::Run run(MPI_COMM_SELF);
  const auto timer = run.phase("train");
  run.record({{"loss", 10}});
  run.record({{"loss", 0.01}});
  run.chart({"it's\n`date`", "t", {0, 1}, {{"y", {3, 4}}}});
  const Picture picture = run_picture(parse_report(run.report(), "run.json"));
  ASSERT_EQ(picture.panels.size(), 3U);
  EXPECT_EQ(picture.panels[0].curves.at(0).y, (std::vector{10.0, 0.01}));
  EXPECT_TRUE(picture.panels[0].log_y);
  EXPECT_THAT(draw(picture, "gp"), testing::HasSubstr("set title 'it''s `date`'\n"));
}

TEST(SavedReports, OtherFilesAreRefused) {
  for (const std::string& text :
       {std::string(), std::string("a,b\n1,2\n"), std::string("{}"),
        std::string(R"({"report_format": 2})"), std::string(99999, '[')}) {
    EXPECT_THROW(static_cast<void>(parse_report(text, "run.json")), InputError);
  }
}

}  // namespace
}  // namespace fovea
