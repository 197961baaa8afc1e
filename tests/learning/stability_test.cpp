// Free runs that stay bounded, and simple models where those suffice.

#include "learning/training/stability.hpp"
#include "learning/training/pieces.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/random.hpp"
#include "learning/cases.hpp"
#include "learning/fitting.hpp"
#include "learning/linear/structure.hpp"
#include "learning/training/starts.hpp"

namespace fovea::learning {
namespace {

using fitting::error_of;
using fitting::fit;

/// One trial, with rows one unit apart. `next(row)` gives the input and the output.
template <class Next>
Series series_of(std::size_t rows, Next next) {
  Series series{
      .time_name = "t", .input_names = {"u"}, .output_names = {"y"}, .trial_ends = {rows}};
  for (std::size_t row = 0; row < rows; ++row) {
    const auto [input, output] = next(row);
    series.times.push_back(static_cast<double>(row));
    series.inputs.push_back(input);
    series.outputs.push_back(output);
  }
  return series;
}

double peak_of(const std::vector<double>& values) {
  return std::abs(std::ranges::max(values, {}, [](double value) { return std::abs(value); }));
}

/// Steps to random levels, through a lag of 60 rows and a dead time of 15.
Series delayed_lag(std::size_t rows, std::uint64_t seed) {
  Random random(seed);
  std::vector<double> inputs;
  double state = 0;
  return series_of(rows, [&](std::size_t row) {
    inputs.push_back(row % 75 == 20 ? random.uniform(0, 10) : (row > 0 ? inputs.back() : 0));
    if (row > 15)
      state += ((inputs[row - 16] + inputs[row - 15]) / 2 - state) * -std::expm1(-1.0 / 60);
    return std::pair(inputs.back(), state + 0.1 * random.normal());
  });
}

/// A lightly damped pendulum under a random torque, in steps of 0.25.
Series pendulum(std::size_t rows, double strength, std::uint64_t seed) {
  Random random(seed);
  double angle = 0;
  double speed = 0;
  double torque = 0;
  return series_of(rows, [&](std::size_t /*row*/) {
    const double before = std::exchange(torque, 0.9 * torque + 0.44 * strength * random.normal());
    for (int part = 0; part < 50; ++part) {
      speed +=
          0.005 * (std::lerp(before, torque, (part + 0.5) / 50) - 0.2 * speed - std::sin(angle));
      angle += 0.005 * speed;
    }
    return std::pair(torque, angle + 0.005 * random.normal());
  });
}

TEST(StableSet, KnowsTheLimitsOfItsScheme) {
  EXPECT_NEAR(StableSet(make_scheme("1fe"), 0.5).most_decay(), 0.9 * 2 / 0.5, 0.03);
  EXPECT_NEAR(StableSet(make_scheme("4"), 0.5).most_decay(), 0.9 * 2.785 / 0.5, 0.03);
  EXPECT_EQ(StableSet(make_scheme("beuler"), 0.5).most_decay(), HUGE_VAL);

  // The poles are 0.5 +- i, and then just left of +-i, where Euler's steps still grow.
  Network network({.neurons = 2, .activation = Activation::identity});
  network.set(Group::weights, {1.5, 1, -1, 1.5});
  const StableSet set(make_scheme("4"), 0.5);
  EXPECT_FALSE(set.has_stable_poles(network));
  set.project(network);
  EXPECT_THAT(network.get(Group::decays), testing::Each(testing::DoubleNear(1.5, 1e-5)));
  EXPECT_TRUE(set.has_stable_poles(network));
  EXPECT_FALSE(StableSet(make_scheme("1fe"), 0.5).has_stable_poles(network));
}

TEST(Training, GivesBoundedRunsEvenForDataThatExplode) {
  const Series growing = series_of(
      60, [](std::size_t row) { return std::pair(1.0, std::exp(0.1 * static_cast<double>(row))); });
  const Series endless = series_of(20000, [](std::size_t /*row*/) { return std::pair(1.0, NAN); });
  for (const Activation activation : {Activation::tanh, Activation::identity}) {
    for (const Optimizer optimizer :
         {Optimizer::levenberg_marquardt, Optimizer::lbfgs, Optimizer::adam}) {
      const Model model = fit(growing, {.neurons = 2,
                                        .activation = activation,
                                        .optimizer = optimizer,
                                        .starts = 1,
                                        .iterations = 60,
                                        .weight_decay = 0});
      EXPECT_THAT(model.members[0].network.get(Group::decays), testing::Each(testing::Ge(0.01)));
      // The data's own law would reach exp(2000).
      EXPECT_LT(peak_of(predict(MPI_COMM_WORLD, model, endless)), 1e6 * peak_of(growing.outputs));
    }
  }
}

TEST(LinearStructure, FindsThePolesOfAnOscillatorAndNoDeadTime) {
  const Series series = pendulum(1500, 0.02, 1);
  const TrainingSetup setup = make_setup(series, {});
  const LinearStructure found = find_linear_structure(series, setup.scaling, 8, true);
  EXPECT_THAT(found.dead_times, testing::ElementsAre(0));
  ASSERT_EQ(found.models.back().order, 2U);
  const std::complex<double> pole =
      found.models.back().modes[0].pole / (0.25 * setup.scaling.timing.unit);
  EXPECT_LT(std::abs(pole - std::complex(-0.1, std::sqrt(0.99))), 0.005);

  Model model = setup.scaling;
  model.members.push_back(
      {network_like(found.models.back(), resized(setup, 2, Activation::identity), 0)});
  EXPECT_LT(error_of(model, series), 0.0055);
}

TEST(Pitfall, S1MoreNeuronsDoNoHarmOnStrongerInputs) {
  const Series series = pendulum(400, 0.25, 1);
  const Series stronger = pendulum(400, 0.35, 2);
  TrainingOptions options{.starts = 4, .effort = Effort::fast};
  const double narrow = error_of(fit(series, options), stronger, 50);
  for (const std::size_t neurons : {16, 28}) {
    options.neurons = neurons;
    const Model model = fit(series, options);
    EXPECT_EQ(model.members[0].network.layout.neurons, neurons);
    EXPECT_LT(error_of(model, stronger, 50), 1.25 * narrow) << neurons;
  }
}

TEST(Pitfall, S2ALinearModelWithADeadTimeWins) {
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    const Model model = fit(delayed_lag(600, seed), {.effort = Effort::fast, .seed = seed});
    EXPECT_NEAR(model.inputs[0].dead_time, 15, 0.5);
    EXPECT_EQ(model.members[0].network.layout.activation, Activation::identity);
    EXPECT_LT(error_of(model, delayed_lag(300, seed + 10), 50), 0.13);
  }
  const Model kept =
      fit(delayed_lag(600, 1), {.simplify = false, .starts = 1, .effort = Effort::fast});
  EXPECT_EQ(kept.inputs[0].dead_time, 0);
  EXPECT_EQ(kept.members[0].network.layout.activation, Activation::tanh);
}

TEST(Training, KeepsTheMemoryOfAFinelySampledIntegrator) {
  const auto integral = [](std::uint64_t seed) {
    Random random(seed);
    const double phase = random.uniform(0, 6);
    double sum = 0;
    return series_of(9000, [&](std::size_t row) {
      const double time = static_cast<double>(row) / 300;
      const double input =
          std::sin(time + phase) + 0.5 * std::sin(0.37 * time + 2 * phase) + 0.3 * random.normal();
      sum += input / 300;
      return std::pair(input, sum + 0.01 * random.normal());
    });
  };
  const Model model = fit(integral(1), {.simplify = false, .starts = 2, .effort = Effort::fast});
  EXPECT_LT(error_of(model, integral(1), 50), 0.03);
}

TEST(Training, ForgetsItsInitialStateOnAPeriodicSeries) {
  // A triangle that the sign of a square wave makes, as friction does on a positioning stage.
  Random random(1);
  const auto stage = [&](std::size_t row) {
    const double phase = static_cast<double>(row % 200) / 200;
    return std::pair(std::tanh(8 * std::sin(2 * std::numbers::pi * phase)),
                     1 - std::abs(2 * phase - 1) + 0.003 * random.normal());
  };
  const Series series = series_of(800, stage);
  EXPECT_TRUE(make_setup(series, {}).is_periodic);
  EXPECT_FALSE(make_setup(pendulum(800, 0.2, 1), {}).is_periodic);
  EXPECT_FALSE(make_setup(delayed_lag(800, 1), {}).is_periodic);
  // The worst member's error in the last period, after a start that is a little off.
  const auto late_error = [&](std::optional<double> weight_decay) {
    Model model =
        fit(series,
            {.simplify = false, .starts = 4, .weight_decay = weight_decay, .effort = Effort::fast});
    double worst = 0;
    for (Member member : std::exchange(model.members, {})) {
      for (double& state : member.network.initial_state()) state += 0.1;
      model.members = {member};
      worst = std::max(worst,
                       prediction_errors(series, predict(MPI_COMM_WORLD, model, series), 600)[0]);
    }
    return worst;
  };
  EXPECT_LT(5 * late_error({}), late_error(1e-3));  // A given weight decay is the only prior.
}

TEST(Decimation, KeepsTheInputsIntegralAndEndsOnTargets) {
  const Layout layout{.neurons = 1, .inputs = 1, .outputs = 1, .activation = Activation::identity};
  Network integrator(layout);
  integrator.set(Group::decays, {0});
  integrator.set(Group::input_weights, {1});
  integrator.set(Group::readout, {1});
  Random random(1);
  for (const char* name : {"4", "1fe", "3bs"}) {
    const Scheme scheme = make_scheme(name);
    Record fine = cases::random_record(layout, scheme, 50, 0.1, random);
    Evaluator evaluator(MPI_COMM_WORLD, layout, scheme);
    fine.targets = evaluator.simulate(integrator, fine).outputs;
    for (std::size_t point = 0; point <= 50; ++point) fine.weights[point] = point % 5 == 0 ? 1 : 0;
    const Record coarse = decimated(fine, 7, layout, scheme);
    EXPECT_EQ(coarse.weights, std::vector(11, 1.0));
    EXPECT_LT(cases::distance(evaluator.simulate(integrator, coarse).outputs, coarse.targets),
              1e-13);
  }
}

TEST(Pitfall, S3OverTheTopIsBoundedAndWarnedOf) {
  const Series wild = pendulum(1000, 1.5, 2);
  ASSERT_GT(peak_of(wild.outputs), 10);
  for (const double strength : {0.05, 0.2}) {
    const Forecast run = forecast(
        MPI_COMM_WORLD, fit(pendulum(600, strength, 1), {.effort = Effort::fast}), wild, 20);
    EXPECT_LT(peak_of(run.outputs), peak_of(wild.outputs));
    EXPECT_THAT(run.warnings, testing::Contains(testing::HasSubstr("leaves the range")));
  }
}

}  // namespace
}  // namespace fovea::learning
