// What a prediction says about itself: units, ranges and intervals.

#include <cmath>

#include "fovea/learning/generate.hpp"
#include "io/sample_file.hpp"
#include "learning/fitting.hpp"
#include "learning/model/ensemble.hpp"

namespace fovea::learning {
namespace {

using fitting::fit;
using fitting::taught;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* numbered_rows = "\n0,0,0\n1,1,0\n2,0,1\n";
constexpr const char* dated_rows = "\n2020-01-01,0,0\n2020-01-02,1,0\n2020-01-03,0,1\n";

/// Why a model of the first table refuses the second, after a trip through its file.
std::string refusal_between(const std::string& trained, const std::string& given,
                            const std::string& input = "u") {
  const auto read = [](const std::string& text, const SeriesOptions& options) {
    return read_series(MPI_COMM_WORLD, {samples::SampleFile(text, "csv").path()}, options).series;
  };
  const Series series = read(trained, {.inputs = {input}, .outputs = {"y"}});
  const Model model = parse_model(to_json(fit(series, {.starts = 1, .iterations = 0})), "m.json");
  return samples::refusal_of(
      [&] { static_cast<void>(predict(MPI_COMM_WORLD, model, read(given, columns_of(model)))); });
}

TEST(Pitfall, S4OtherUnitsAreRefused) {
  const auto after = [](const std::string& trained, const std::string& given) {
    return refusal_between(trained + numbered_rows, given + numbered_rows);
  };
  EXPECT_THAT(after("t,u [V],y", "t,u [mV],y"),
              HasSubstr("in 'mV', but the model was trained in 'V'"));
  EXPECT_THAT(after("t,u [mV],y", "t,u [MV],y"), HasSubstr("'MV'"));
  EXPECT_THAT(after("t,u,y (m)", "t,u,y/km"), HasSubstr("'km'"));
  EXPECT_THAT(after("time [s],u,y", "time [min],u,y"), HasSubstr("'min'"));
  EXPECT_THAT(after("time_sec,u,y", "time_ms,u,y"), HasSubstr("'ms'"));
  EXPECT_EQ(after("time [s],u [V],y", "Time (seconds),u (volts),y [m]"), "no error");
  EXPECT_EQ(after("time [s],u [V],y", "t,u,y"), "no error");

  const std::string header = "t,u [V],y";
  EXPECT_THAT(
      refusal_between(header + numbered_rows, std::string("t,u [mV],y") + numbered_rows, "u [V]"),
      HasSubstr("another unit"));
  EXPECT_THAT(refusal_between(header + dated_rows, header + numbered_rows),
              HasSubstr("trained on dates"));
  EXPECT_THAT(refusal_between(header + numbered_rows, header + dated_rows),
              HasSubstr("holds dates"));
  EXPECT_EQ(refusal_between(header + dated_rows, header + dated_rows), "no error");
}

TEST(Pitfall, S6AMinimumRaisesNoAlarm) {
  const Model teacher = make_teacher({.neurons = 2, .step = 0.3, .seed = 3});
  const Series noisy = taught({.steps = 200, .noise = 0.05});
  const Model fitted = fit(noisy, {.learned = {Group::readout, Group::weights, Group::offsets},
                                   .start = teacher,
                                   .iterations = 100,
                                   .weight_decay = 0,
                                   .hold_out = 0});
  for (const auto& [model, series] :
       {std::pair(teacher, taught({.steps = 200})), std::pair(fitted, noisy)}) {
    const Network& network = model.members[0].network;
    Evaluator evaluator(MPI_COMM_WORLD, network.layout, model.scheme);
    EXPECT_LT(check_gradient(evaluator, network, sample_all(model, series)), 1e-5);
  }
}

TEST(Forecast, CoversNewDataAsOftenAsItSays) {
  const Model model = fit(taught({.steps = 1500, .noise = 0.05}),
                          {.neurons = 3, .starts = 4, .effort = Effort::fast});
  const Series unseen = taught({.steps = 3000, .noise = 0.05, .seed = 7});
  const Forecast run = forecast(MPI_COMM_WORLD, parse_model(to_json(model), "m.json"), unseen);
  EXPECT_THAT(run.warnings, ElementsAre());
  for (const double level : {0.5, 0.9, 0.99}) {
    EXPECT_NEAR(coverage(unseen, prediction_interval(model, run, level)), level, 0.05);
  }
  const Interval interval = prediction_interval(model, run);
  EXPECT_NEAR(interval.high[500] - run.outputs[500], 1.645 * 0.05, 0.01);
  EXPECT_THAT(
      samples::refusal_of([&] { static_cast<void>(prediction_interval(make_teacher({}), run)); }),
      HasSubstr("no held-out errors"));
}

TEST(Forecast, WidensItsIntervalWithThePowerAboveThatOfTraining) {
  const Model teacher = make_teacher({.neurons = 1});
  Series series = teach(MPI_COMM_WORLD, teacher, {.steps = 300, .noise = 0.1});
  Model model = teacher;
  model.members[0].network.layout.activation = Activation::identity;
  model.members[0].network.set(Group::weights, {0});
  model = parse_model(to_json(fit(series, {.start = model, .iterations = 0})), "m.json");
  const auto width_at = [&](double level) {
    Series scaled = series;
    for (double& input : scaled.inputs) input *= level;
    const Interval interval = prediction_interval(model, forecast(MPI_COMM_WORLD, model, scaled));
    return interval.high[100] - interval.low[100];
  };
  EXPECT_NEAR(width_at(0.5) / width_at(1), 1, 1e-9);
  // At twice the level, the excess is as large as the outputs were in training.
  EXPECT_NEAR(width_at(2) / width_at(1),
              std::hypot(1, 1.5 * std::sqrt(model.highest_power) / model.calibration[0].error),
              1e-9);
}

TEST(Forecast, WarnsOfInputsAndOfStatesOutsideTheirRange) {
  // Quick changes of the input leave this network's state small; the same values, held, do not.
  const Model teacher = make_teacher({.neurons = 1, .seed = 2});
  Series series = teach(MPI_COMM_WORLD, teacher, {.steps = 100});
  for (std::size_t row = 0; row < series.rows(); ++row) series.inputs[row] = row % 4 < 2 ? 1 : -1;
  std::ranges::fill(series.outputs, 0.0);
  const Model model = fit(series, {.start = teacher, .iterations = 0});
  EXPECT_THAT(forecast(MPI_COMM_WORLD, model, series).warnings, ElementsAre());
  Series spiked = series;
  spiked.inputs[40] = -1.5;
  EXPECT_THAT(forecast(MPI_COMM_WORLD, model, spiked).warnings,
              testing::Contains(
                  HasSubstr("'u' leaves the range of training, -1 to 1, in 1 row from row 41")));
  std::ranges::fill(series.inputs, 1.0);
  EXPECT_THAT(forecast(MPI_COMM_WORLD, model, series).warnings,
              ElementsAre(HasSubstr("states leave")));
}

TEST(RobustConsensus, IsTheMeanUnlessAMemberRunsAway) {
  std::vector<double> agreeing{1, 2, 4, 5};
  const EnsembleMoments plain = robust_consensus(agreeing, 0);
  EXPECT_DOUBLE_EQ(plain.mean, 3);
  EXPECT_DOUBLE_EQ(plain.spread, std::sqrt(2.5));
  std::vector<double> one_wild{1, 1e9, 1, 1};
  EXPECT_DOUBLE_EQ(robust_consensus(one_wild, 0.1).mean, 1 + 0.3 / 4);
}

}  // namespace
}  // namespace fovea::learning
