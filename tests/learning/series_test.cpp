#include "fovea/learning/series.hpp"

#include <fmt/core.h>
#include <cmath>

#include "io/sample_file.hpp"
#include "learning/training/online.hpp"

namespace fovea::learning {
namespace {

using samples::SampleFile;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

SeriesOptions u_and_y() { return {.inputs = {"u"}, .outputs = {"y"}}; }

SeriesFile read_text(std::string_view text, const SeriesOptions& options = u_and_y()) {
  return read_series(MPI_COMM_WORLD, {SampleFile(text, "csv").path()}, options);
}

std::string refusal(std::string_view text, const SeriesOptions& options = u_and_y()) {
  return samples::refusal_of([&] { read_text(text, options); });
}

/// The seconds from one spelling of a moment to another.
double seconds_between(const std::string& from, const std::string& to) {
  return read_text("t,u,y\n\"" + from + "\",0,0\n\"" + to + "\",0,0\n").series.times.back();
}

TEST(SeriesFile, RefusesDatesInOneFileAndNumbersInAnother) {
  const SampleFile dates("t,u,y\n2024-03-01,0,0\n2024-03-02,0,0\n", "csv");
  const SampleFile days("t,u,y\n45352,0,0\n45353,0,0\n", "csv");
  const auto read_after_dates = [&](const SampleFile& second) {
    return read_series(MPI_COMM_WORLD, {dates.path(), second.path()}, u_and_y()).series;
  };
  EXPECT_EQ(read_after_dates(dates).trials(), 2);
  EXPECT_THAT(samples::refusal_of([&] { read_after_dates(days); }),
              HasSubstr(":2: some files have dates"));
}

TEST(SeriesFile, ReadsFilesAsPeopleSaveThem) {
  for (const char* text :
       {"t,u,y\n0,1,2.5\n0.5,3,4\n", "\xEF\xBB\xBFT,U,Y\r\n0,1,2.5\r\n\r\n0.5,3,4",
        "Pump trial\n\nTime (s);u;y\n0;1;2,5\n0,5;3;4\n", ",y,t,u\n0,2.5,10,1\n1,4,10.5,3\n",
        "time\tu [V]\ty [V]\tremark\n1700000000\t1\t2.5\tok\n1700000000.5\t3\t4\t\n",
        "t,u,y\nfortnights,l/min,degC\n0,1,2.5\n0.5,3,4\n"}) {
    const Series series = read_text(text).series;
    EXPECT_THAT(series.times, ElementsAre(0, 0.5)) << text;
    EXPECT_THAT(series.inputs, ElementsAre(1, 3)) << text;
    EXPECT_THAT(series.outputs, ElementsAre(2.5, 4)) << text;
  }
}

TEST(SeriesFile, ReadsDatesInManySpellings) {
  constexpr double seconds_per_day = 86400;
  EXPECT_EQ(seconds_between("2020-02-28", "2020-03-01"), 2 * seconds_per_day);
  EXPECT_EQ(seconds_between("2020-03-29T01:30:00+01:00", "2020-03-29T03:30:00+0200"), 3600);
  EXPECT_NEAR(seconds_between("2020-01-01 00:00:00.000001Z", "2020-01-01 00:00:00.000003Z"), 2e-6,
              1e-15);
  EXPECT_EQ(seconds_between("3.4.2020", "3.5.2020"), 30 * seconds_per_day);
  EXPECT_EQ(seconds_between("03/04/2020", "13/04/2020"), 10 * seconds_per_day);
  EXPECT_EQ(seconds_between("03/04/20 11:00 PM", "03/14/20 12:00 AM"), 9 * seconds_per_day + 3600);
  EXPECT_EQ(seconds_between("3-Apr-2020", "April 5, 2020"), 2 * seconds_per_day);
  EXPECT_EQ(seconds_between("20201231", "20210101"), seconds_per_day);
  EXPECT_EQ(seconds_between("20201231", "20201232"), 1);
  EXPECT_EQ(seconds_between("2021-01", "Feb 2021"), 31 * seconds_per_day);
  EXPECT_EQ(seconds_between("20200101T100000Z", "20200102T1130+0100"), seconds_per_day + 1800);
  EXPECT_EQ(seconds_between("30 Sept 69", "1969-10-01"), seconds_per_day);
  EXPECT_EQ(seconds_between("23:59:58", "00:00:01"), 3);
  EXPECT_THAT(refusal("t,u,y\n10:00,0,0\n9:00,0,0\n"), HasSubstr("does not come after"));
  EXPECT_EQ(seconds_between("9:59:58", "10:00:00.5"), 2.5);
}

TEST(SeriesFile, AsksWhichComesFirstInAnAmbiguousDate) {
  const char* text = "date,u,y\n03/04/2020,0,0\n03/05/2020,0,0\n";
  EXPECT_THAT(refusal(text),
              testing::AllOf(HasSubstr("03/04/2020"), HasSubstr("`date_order=dmy`")));
  SeriesOptions options = u_and_y();
  options.date_order = DateOrder::month_first;
  EXPECT_EQ(read_text(text, options).series.times.back(), 86400);
}

TEST(SeriesFile, FillsInputsButNeverTargets) {
  const char* text = "t,u,y\n0,NA,1\n1,2,\n2,,null\n4,8,NaN\n5,,3\n";
  const Series series = read_text(text).series;
  EXPECT_THAT(series.inputs, ElementsAre(2, 2, DoubleNear(4, 1e-14), 8, 8));
  EXPECT_THAT(series.outputs, ElementsAre(1, IsNan(), IsNan(), IsNan(), 3));
  SeriesOptions holding = u_and_y();
  holding.hold_inputs = true;
  EXPECT_THAT(read_text(text, holding).series.inputs, ElementsAre(2, 2, 2, 8, 8));
}

TEST(SeriesFile, GathersInterleavedTrialsAndWritesThemBackInPlace) {
  SeriesOptions options = u_and_y();
  options.trial = "run";
  options.keep_labels = true;
  const SeriesFile file =
      read_text("run,t,u,y\nb,5,1,0\n=a,0.0,2,0\nb,7,3,0\n=a,1.0,4,0\n", options);
  EXPECT_THAT(file.series.trial_ends, ElementsAre(2, 4));
  EXPECT_THAT(file.series.times, ElementsAre(0, 2, 0, 1));
  if (rank_of(MPI_COMM_WORLD) != 0) return;
  EXPECT_EQ(predictions_to_csv(file, "run", file.series.inputs),
            "run,t,y\nb,5,1\n'=a,0.0,2\nb,7,3\n'=a,1.0,4\n");
}

TEST(SeriesFile, NamesTheCauseAndTheRemedy) {
  EXPECT_THAT(refusal("t,u,y\n0,0,0\n1,0,0\n0,0,0\n"),
              testing::AllOf(HasSubstr(":4:"), HasSubstr("line 3"), HasSubstr("`trial`")));
  EXPECT_THAT(refusal("t,u,y\n0,0,0\n1,high,0\n2,0,0\n"),
              testing::AllOf(HasSubstr(":3:"), HasSubstr("'high'"), HasSubstr("'u'")));
  EXPECT_THAT(refusal("t,u,y\n0,0,0\n,0,0\n"), HasSubstr("missing"));
  EXPECT_THAT(refusal("t,u,y\n0,,0\n1,,0\n"), HasSubstr("no value"));
  EXPECT_THAT(refusal("t,v,y\n0,0,0\n"), HasSubstr("'t', 'v', 'y'"));
  EXPECT_THAT(refusal("t,u,y\n0,0,0\n", {}), HasSubstr("'u', 'y' are `outputs`"));
  EXPECT_THAT(refusal("t,u,y\n0,0,0\n", {.outputs = {"y"}}), HasSubstr("`inputs=none`"));
  EXPECT_THAT(refusal("t,u,y\n0,0,0\n", {.inputs = {"y"}, .outputs = {"y"}}), HasSubstr("twice"));
  EXPECT_THAT(refusal("date,time,u,y\n2020-01-01,9:00,0,0\n"), HasSubstr("`time`"));
}

TEST(SeriesFile, WarnsOfWhatItAssumes) {
  const SeriesFile file = read_text("index,y\n0,-999\n1,-999\n2,1\n", {});
  EXPECT_THAT(file.series.output_names, ElementsAre("y"));
  if (rank_of(MPI_COMM_WORLD) != 0) return;
  EXPECT_THAT(file.warnings,
              ElementsAre(HasSubstr("1 apart"), HasSubstr("missing value (2 rows)")));
}

TEST(Pitfall, S5RunsOfDigitsAreDates) {
  EXPECT_EQ(seconds_between("202001312359", "202002010000"), 60);
  EXPECT_EQ(seconds_between("20201231235959", "20210101000000.5"), 1.5);
  EXPECT_EQ(seconds_between("2020022823", "2020022900"), 3600);
  EXPECT_EQ(seconds_between("1700000059", "1700000100"), 41);
}

TEST(Pitfall, S5ACodeForMissingIsAGapOrAQuestion) {
  for (const std::string code : {"-9999", "9999", "-99.9", "32767", "9.96921e36"}) {
    const Series series =
        read_text(fmt::format("t,u,y\n0,1,1.1\n1,{0},0.9\n2,2,{0}\n", code)).series;
    EXPECT_THAT(series.inputs, ElementsAre(1, 1.5, 2)) << code;
    EXPECT_THAT(series.outputs, ElementsAre(1.1, 0.9, IsNan())) << code;
  }
  EXPECT_THAT(read_text("t,u,y\n0,0,990\n1,0,999\n2,0,-950\n").series.outputs,
              ElementsAre(990, 999, -950));

  const std::string doubtful = "t,u,y\n0,0,100\n1,0,-999\n2,0,900\n";
  EXPECT_THAT(refusal(doubtful), testing::AllOf(HasSubstr(":3:"), HasSubstr("`missing=-999`")));
  SeriesOptions options = u_and_y();
  options.missing = {"none"};
  EXPECT_THAT(read_text(doubtful, options).series.outputs, ElementsAre(100, -999, 900));
  options.missing = {"-999", "100"};
  EXPECT_THAT(read_text(doubtful, options).series.outputs, ElementsAre(IsNan(), IsNan(), 900));

  std::string spiked = "t,u,y\n";
  for (int row = 0; row < 40; ++row) {
    spiked += std::to_string(row) + ",0," + std::to_string(row == 7 ? -7777 : row % 3) + "\n";
  }
  EXPECT_THAT(refusal(spiked), testing::AllOf(HasSubstr(":9:"), HasSubstr("`missing=-7777`")));
}

TEST(SeriesStream, OverlapsItsStretchesAndCountsLinesFromTheStart) {
  std::istringstream text(
      "A title\r\nt;u;y\r\n0;0;0,5\r\n1;1;0\r\n\r\n2;2;0\n3;3;0\n4;4;0\n5;x;0\n");
  SeriesStream stream(MPI_COMM_WORLD, text, "pipe", u_and_y());
  const auto inputs = [&](std::size_t rows) {
    return stream.next(rows).value_or(SeriesFile{}).series.inputs;
  };
  EXPECT_THAT(inputs(3), ElementsAre(0, 1));
  EXPECT_THAT(inputs(2), ElementsAre(1, 2, 3));
  EXPECT_THAT(samples::refusal_of([&] { inputs(2); }), HasSubstr("pipe:9:"));
}

}  // namespace
}  // namespace fovea::learning
