#include "fovea/learning/model.hpp"

#include <cmath>

#include "fovea/learning/generate.hpp"
#include "io/sample_file.hpp"
#include "learning/cases.hpp"

namespace fovea::learning {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;
using testing::Pointwise;

/// y' = -y + u, in short steps.
Model linear_unit(double initial_state) {
  Network network({.neurons = 1, .inputs = 1, .outputs = 1, .activation = Activation::identity});
  network.set(Group::input_weights, {1});
  network.set(Group::readout, {1});
  network.set(Group::initial_state, {initial_state});
  return {{{"u"}}, {{"y"}}, {.column = "t", .longest_step = 0.02}, make_scheme(), {{network}}};
}

/// Trials with all inputs and targets zero.
Series resting_trials(const std::vector<std::vector<double>>& trials) {
  Series series{"t", {"u"}, {"y"}};
  for (const std::vector<double>& times : trials) {
    const std::vector<double> zeros(times.size(), 0.0);
    series.append({times, zeros, zeros});
  }
  return series;
}

cases::Outcome gradient_of(const Model& model, const Series& series) {
  return cases::differentiate({model.scheme, model.members[0].network, sample_all(model, series)});
}

TEST(Pitfall, L1TrialsHaveTheirOwnTimes) {
  const Series series = resting_trials({{0, 1}, {0, 0.3, 2}});
  EXPECT_THAT(predict(MPI_COMM_WORLD, linear_unit(1), series),
              Pointwise(DoubleNear(1e-6), {1.0, 0.367879, 1.0, 0.740818, 0.135335}));
  EXPECT_DOUBLE_EQ(gradient_of(linear_unit(1), series).loss,
                   gradient_of(linear_unit(1), resting_trials({{0, 0.3, 2}, {0, 1}})).loss);
}

TEST(Pitfall, L2TheLastStageDoesNotSeeTheNextHeldInput) {
  Model model = linear_unit(0);
  model.timing.hold_inputs = true;
  Series series = resting_trials({{0, 1, 2}});
  series.inputs = {1, 0.5, 0};
  EXPECT_THAT(predict(MPI_COMM_WORLD, model, series),
              Pointwise(DoubleNear(1e-6), {0.0, 0.632121, 0.548604}));
}

TEST(Prediction, DelaysAnInputByItsDeadTime) {
  Model model = linear_unit(0);
  model.inputs[0].dead_time = 1.5;
  model = parse_model(to_json(model), "m.json");
  Series series = resting_trials({{0, 1, 2, 3, 4}});
  series.inputs = {0, 1, 2, 3, 4};
  const auto ramp = [](double t) { return t - 1 + std::exp(-t); };
  EXPECT_THAT(predict(MPI_COMM_WORLD, model, series),
              Pointwise(DoubleNear(1e-6), {0.0, 0.0, ramp(0.5), ramp(1.5), ramp(2.5)}));
  model.timing.hold_inputs = true;
  series.inputs = {0, 1, 1, 1, 1};
  EXPECT_THAT(predict(MPI_COMM_WORLD, model, series),
              Pointwise(DoubleNear(1e-6), {0.0, 0.0, 0.0, 1 - std::exp(-0.5), 1 - std::exp(-1.5)}));
}

TEST(Pitfall, L3ATrialOfOneRowIsItsInitialState) {
  const Model model = linear_unit(3);
  const Series series = resting_trials({{0}});
  EXPECT_THAT(predict(MPI_COMM_WORLD, model, series), testing::ElementsAre(3));
  const cases::Outcome outcome = gradient_of(model, series);
  EXPECT_EQ(outcome.loss, 4.5);
  EXPECT_TRUE(all_finite(outcome.gradient));
  EXPECT_EQ(outcome.gradient.back(), 3);
}

TEST(Pitfall, L4TheLastTimeCountsOffTheGrid) {
  const Model model = linear_unit(1);
  const cases::Outcome outcome = gradient_of(model, resting_trials({{0, 0.4, 0.8, 1}}));
  // The decay is 1 / tau.
  EXPECT_NEAR(-outcome.gradient[model.members[0].network.layout.decay(0)], 0.476584, 1e-6);
}

TEST(Prediction, WarmUpFindsTheStateAndSeesNoLaterOutput) {
  const Model teacher = make_teacher({.neurons = 3, .seed = 4});
  Model displaced = teacher;
  displaced.members[0].network.set(Group::initial_state, {0.5, -0.4, 0.3});
  Series series = teach(MPI_COMM_WORLD, displaced, {.steps = 60});
  const std::vector<double> warmed = predict(MPI_COMM_WORLD, teacher, series, 25);
  EXPECT_LT(prediction_errors(series, warmed, 25)[0], 1e-5);
  EXPECT_GT(prediction_errors(series, predict(MPI_COMM_WORLD, teacher, series), 25)[0], 1e-3);
  std::fill(series.outputs.begin() + 25, series.outputs.end(), 7.0);
  EXPECT_EQ(predict(MPI_COMM_WORLD, teacher, series, 25), warmed);
}

TEST(Prediction, RefusesOverflowAndEndlessGaps) {
  Model model = linear_unit(1);
  EXPECT_THAT(samples::refusal_of([&] {
                gradient_of(model, resting_trials({{0, 1, 1e12}}));
              }),
              HasSubstr("`trial`"));
  model.members[0].network.set(Group::decays, {-50});
  EXPECT_THAT(samples::refusal_of([&] {
                static_cast<void>(predict(MPI_COMM_WORLD, model, resting_trials({{0, 1, 20}})));
              }),
              HasSubstr("overflows by row 3"));
}

TEST(ModelFile, KeepsEveryDigit) {
  for (const std::size_t fan_in : {0, 3}) {
    Model model = make_teacher({.neurons = 7, .inputs = 2, .outputs = 3, .fan_in = fan_in});
    model.outputs[1] = {"h\"\xC3\xB6he\n", 1e-300, 0.1};
    const Model copy = parse_model(to_json(model), "m.json");
    EXPECT_EQ(copy.members[0].network.parameters, model.members[0].network.parameters);
    EXPECT_EQ(to_json(copy), to_json(model));
    model.members[0].network.parameters[2] = NAN;
    EXPECT_THROW(static_cast<void>(to_json(model)), std::invalid_argument);
  }
}

TEST(ModelFile, OfVersionOneStillOpens) {
  const Model model = read_model(MPI_COMM_WORLD, FOVEA_TESTS_FOLDER "/learning/version-1.json");
  // The network is y' = -y from y = 1, in units of 2 seconds, and the output is 10 + 3 y.
  EXPECT_THAT(predict(MPI_COMM_WORLD, model, resting_trials({{0, 2}})),
              Pointwise(DoubleNear(1e-6), {13.0, 10 + 3 * std::exp(-1.0)}));
}

TEST(ModelFile, IsRefusedByNameIfDamagedOrTooNew) {
  const std::string good = to_json(linear_unit(0.25));
  const auto refusal_after = [&](std::string_view from, std::string_view to) {
    std::string text = good;
    text.replace(text.find(from), from.size(), to);
    return samples::refusal_of([&] { static_cast<void>(parse_model(text, "m.json")); });
  };
  EXPECT_THAT(refusal_after(R"("version": 2)", R"("version": 3)"),
              HasSubstr("m.json: the model has format version 3"));
  EXPECT_THAT(refusal_after("0.25", "0.35"), HasSubstr("checksum"));
  EXPECT_THAT(refusal_after("[0.25]", "[0.25,1]"), HasSubstr("initial_state"));
  EXPECT_THAT(refusal_after("[0.25]", "[null]"), HasSubstr("initial_state"));
  EXPECT_THAT(refusal_after(R"("neurons": 1)", R"("neurons": 1e12)"), HasSubstr("neurons"));
  EXPECT_THAT(refusal_after(R"("scheme": "4")", R"("scheme": "x")"), HasSubstr("m.json"));
  EXPECT_THAT(refusal_after(R"("version": 2)", R"("version" 2)"), HasSubstr("m.json:3: damaged"));
  EXPECT_THAT(refusal_after(R"("version": 2)", R"("version": 1e999)"), HasSubstr("too large"));
  EXPECT_THAT(refusal_after("fovea-model", "report"), HasSubstr("not a model"));
  for (std::size_t length = 0; length + 2 < good.size(); length += 7) {
    EXPECT_THROW(static_cast<void>(parse_model(good.substr(0, length), "m.json")), InputError);
  }
}

}  // namespace
}  // namespace fovea::learning
