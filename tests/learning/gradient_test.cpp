#include <gtest/gtest.h>

#include <array>

#include <numeric>
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "learning/cases.hpp"
#include "petsc_option.hpp"

namespace fovea::learning::cases {
namespace {

using enum GradientMethod;
constexpr std::array all_methods{adjoint, forward_adjoint, sensitivity, one_pass, two_pass};

Case reference_case(const char* scheme) {
  Case problem{make_scheme(scheme), Network({.neurons = 3, .inputs = 1, .outputs = 1}), {{}}};
  problem.network.set(Group::weights, {.2, -.5, .3, .8, .1, -.4, -.6, .9, .25});
  problem.network.set(Group::decays, {1, .8, 1.2});
  problem.network.set(Group::gains, {1, 1.5, .7});
  problem.network.set(Group::input_weights, {1, 0, 0});
  problem.network.set(Group::initial_state, {.1, -.2, .3});
  problem.network.set(Group::readout, {0, 0, 1});
  constexpr int test_steps = 20;
  constexpr double step_size = 0.1;
  Record& record = problem.records.front();
  record.steps.assign(test_steps, step_size);
  for (int l = 0; l <= test_steps; ++l) {
    for (const double theta : problem.scheme.theta) {
      record.inputs.push_back(std::sin(2 * step_size * (l + theta)));
    }
    record.targets.push_back(0.5 * std::cos(step_size * l));
    record.weights.push_back(l == 0 || l == test_steps ? step_size / 2 : step_size);
  }
  record.inputs.resize(test_steps * problem.scheme.stages() + 1);
  return problem;
}

TEST(Gradient, EveryMethodGivesTheReferenceCase) {
  const std::vector<double> thousandths{
      0.8675902011, -1.442082792, 1.319199970,  -5.936013514, 8.013870534,  -8.410974188,
      -23.18976517, 13.66554470,  -14.55424158, 3.685759309,  -19.82426675, -69.10042210,
      5.784622937,  -38.40578552, -92.51472979, -2.314926837, -5.796480867, 21.20767965,
      4.976078736,  -.3886893883, 32.24898420,  -122.0441503, 21.72218443,  -33.20295971,
      -342.9209798, 15.02718533,  -69.97446779, -186.6209665};
  const Case problem = reference_case("4");
  for (const GradientMethod method : all_methods) {
    const Outcome outcome = differentiate(problem, {.method = method});
    std::vector<double> found;
    for (const NamedGroup& named : all_groups) {
      if (named.group == Group::feedthrough) continue;
      for (const double value : extract(problem.network.layout, named.group, outcome.gradient)) {
        found.push_back(1000 * value);
      }
    }
    EXPECT_NEAR(outcome.loss, 0.05649634148, 1e-11);
    EXPECT_LT(distance(found, thousandths), 1e-9);
  }
  EXPECT_NEAR(differentiate(reference_case("1fe")).loss, 0.05952399465, 1e-11);
}

TEST(Gradient, MethodsAgreeWithEachOtherAndWithDifferencesOnRandomNets) {
  const std::array schemes{"4", "1fe", "3bs", "2a", "5dp"};
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Random random(seed);
    Layout layout{1 + random.below(19U), random.below(3U), 1 + random.below(3U), 1 + seed % 3};
    if (seed % 4 == 3) layout.activation = Activation::identity;
    if (seed % 2 == 1) {
      layout.connections = random_connections(layout.neurons, (layout.neurons + 1) / 2, 0, seed);
    }
    const Case problem = random_case(layout, {9, 0, 14, 12, 3}, seed, schemes[seed % 5]);
    const Outcome expected = differentiate(problem, {}, PETSC_COMM_SELF);
    for (const GradientMethod method : all_methods) {
      const Outcome outcome = differentiate(problem, {.method = method});
      EXPECT_NEAR(outcome.loss / expected.loss, 1, 1e-12) << seed;
      EXPECT_LT(distance(outcome.gradient, expected.gradient), 1e-11) << seed;
    }
    Evaluator evaluator(PETSC_COMM_SELF, layout, problem.scheme);
    EXPECT_LT(check_gradient(evaluator, problem.network, problem.records), 1e-6) << seed;
  }
}

TEST(Gradient, RestartsKeepTheForwardAdjointRightOverTwoHundredTimeConstants) {
  for (const double strength : {0.01, 1.0, 3.0}) {
    Case problem = random_case({8, 1, 1}, {800}, 5, "4", 0.25);
    for (const std::size_t place : problem.network.layout.places(Group::weights)) {
      problem.network.parameters[place] *= strength;
    }
    const Outcome outcome = differentiate(problem, {.method = forward_adjoint}, PETSC_COMM_SELF);
    EXPECT_LT(distance(outcome.gradient, differentiate(problem).gradient), 1e-10) << strength;
    EXPECT_GT(outcome.cost.folds, 10);
    EXPECT_THROW(differentiate(problem, {.method = one_pass}), InputError);
    EXPECT_THROW(differentiate(problem, {.method = two_pass}), InputError);
  }
}

TEST(Gradient, UnrestartedFormsAreRightWheneverTheyAnswer) {
  int answers = 0;
  for (std::size_t steps = 10; steps <= 130; steps += 8) {
    const Case problem = random_case({6, 1, 1}, {steps}, steps);
    for (const GradientMethod method : {one_pass, two_pass}) {
      try {
        const Outcome outcome = differentiate(problem, {.method = method});
        EXPECT_LT(distance(outcome.gradient, differentiate(problem).gradient), 1e-9) << steps;
        ++answers;
      } catch (const InputError&) {
        EXPECT_GT(steps, 25U);
      }
    }
  }
  EXPECT_GT(answers, 5);
}

TEST(Gradient, ForwardAdjointPassesSingularEulerSteps) {
  Case problem = random_case({4, 1, 1}, {12}, 2, "1fe");
  problem.network.set(Group::decays, {1, 1, 1, 1});
  problem.network.set(Group::biases, {100, 0, 0, 0});
  problem.records[0].steps[3] = problem.records[0].steps[4] = problem.records[0].steps[9] = 1;
  EXPECT_LT(distance(differentiate(problem, {.method = forward_adjoint}).gradient,
                     differentiate(problem).gradient),
            1e-12);
}

TEST(Gradient, DoesNotDependOnWhatTheRanksShare) {
  for (const Layout& layout :
       {Layout{75, 2, 2, 2}, Layout{5, 1, 1},
        Layout{300, 1, 2, 1, Activation::tanh, random_connections(300, 5, 0, 1)}}) {
    const Case problem = random_case(layout, {40, 37, 33, 40, 38, 39, 25, 36, 5}, 3);
    const Outcome expected = differentiate(problem, {}, PETSC_COMM_SELF);
    for (const Sharing sharing : {Sharing::records, Sharing::neurons}) {
      const Outcome outcome = differentiate(problem, {.sharing = sharing});
      EXPECT_NEAR(outcome.loss / expected.loss, 1, 1e-12);
      EXPECT_LT(distance(outcome.gradient, expected.gradient), 1e-12);
    }
    Evaluator evaluator(PETSC_COMM_SELF, layout, problem.scheme);
    EXPECT_LT(check_gradient(evaluator, problem.network, problem.records), 1e-6);
  }
}

TEST(Gradient, CheckpointsKeepToTheMemoryBudget) {
  const Case problem = random_case({20, 1, 1}, {203, 190, 150}, 4);
  const Outcome stored = differentiate(problem, {}, PETSC_COMM_SELF);
  for (const double budget : {3e4, 1e5, 6e5}) {
    const Outcome outcome =
        differentiate(problem, {.sharing = Sharing::neurons, .memory_budget = budget});
    EXPECT_LT(distance(outcome.gradient, stored.gradient), 1e-12);
    EXPECT_LE(outcome.cost.storage, budget);
    EXPECT_LT(all_sum(PETSC_COMM_WORLD, outcome.cost.updates), 2 * stored.cost.updates);
  }
  EXPECT_GT(stored.cost.storage, 6e5);
  EXPECT_THROW(differentiate(problem, {.memory_budget = 1e3}), InputError);
}

TEST(Gradient, ASingleOneOfALongRecordTapesLittleOfIt) {
  const Case problem = random_case({4, 1, 1}, {40'000}, 4);
  const Outcome stored = differentiate(problem, {}, PETSC_COMM_SELF);
  const Outcome single = differentiate(problem, {.single_use = true}, PETSC_COMM_SELF);
  EXPECT_LT(distance(single.gradient, stored.gradient), 1e-12);
  EXPECT_LT(single.cost.storage, stored.cost.storage / 2);
}

TEST(Gradient, PetscsOwnStepperAndAdjointGiveTheSameNumbers) {
  for (const char* scheme : {"4", "1fe", "3bs", "5dp"}) {
    const Case problem = random_case({19, 1, 2}, {11, 8}, 6, scheme);
    const Outcome fused = differentiate(problem);
    const PetscOption stock("-ts_type", "rk");
    for (const EvaluatorOptions& options :
         {EvaluatorOptions{.sharing = Sharing::neurons}, EvaluatorOptions{.method = sensitivity},
          EvaluatorOptions{.window = {.enabled = true, .block_size = 8}}}) {
      EXPECT_LT(distance(differentiate(problem, options).gradient, fused.gradient), 1e-12)
          << scheme;
    }
  }
}

TEST(Gradient, PetscsOwnMatrixGivesTheSameNumbers) {
  for (const Layout& layout :
       {Layout{19, 1, 2}, Layout{40, 1, 1, 1, Activation::tanh, random_connections(40, 5, 0, 1)}}) {
    const Case problem = random_case(layout, {11, 8}, 6);
    const Outcome own = differentiate(problem, {.sharing = Sharing::neurons});
    {
      const PetscOption stock("-mat_type", "aij");
      EXPECT_LT(
          distance(differentiate(problem, {.sharing = Sharing::neurons}).gradient, own.gradient),
          1e-12);
    }
    const PetscOption unfit("-mat_type", "sbaij");
    EXPECT_THROW(differentiate(problem, {.sharing = Sharing::neurons}), InputError);
  }
}

TEST(Gradient, ImplicitSchemesAreExactOnStiffNets) {
  for (const char* scheme : {"beuler", "cn"}) {
    Case problem = random_case({10, 1, 2}, {6, 5}, 7, scheme);
    problem.network.parameters[problem.network.layout.decay(1)] = 1e4;
    const Outcome expected = differentiate(problem, {.sharing = Sharing::neurons});
    for (const GradientMethod method : {sensitivity, forward_adjoint}) {
      EXPECT_LT(distance(differentiate(problem, {.method = method}).gradient, expected.gradient),
                1e-8)
          << scheme;
    }
    Evaluator evaluator(PETSC_COMM_SELF, problem.network.layout, problem.scheme);
    EXPECT_LT(check_gradient(evaluator, problem.network, problem.records), 1e-5) << scheme;
  }
}

TEST(Gradient, ImplicitSchemesTakeTheirKnownSteps) {
  // u' = -1000 u, in one step of 0.1.
  Network network({.neurons = 1, .outputs = 1});
  network.set(Group::decays, {1000});
  network.set(Group::readout, {1});
  network.set(Group::initial_state, {1});
  const Record record{{0.1}, {}, {0, 0}, {1, 1}};
  for (const auto& [name, factor] : {std::pair("beuler", 1.0 / 101), std::pair("cn", -49.0 / 51)}) {
    const PetscOption type("-ts_type", name);
    Evaluator evaluator(PETSC_COMM_WORLD, network.layout, scheme_from_options());
    EXPECT_NEAR(evaluator.simulate(network, record).outputs.back(), factor, 1e-10);
  }
}

TEST(Gradient, RefusesWhatItCannotDifferentiate) {
  for (const char* idle : {"-ts_dt", "-ts_max_steps"}) {
    const PetscOption option(idle, "1");
    EXPECT_THROW(differentiate(reference_case("4")), InputError);
  }
  EXPECT_THROW(static_cast<void>(make_scheme("17")), InputError);
  EXPECT_THROW(Evaluator(PETSC_COMM_WORLD, {5000, 1, 1}, make_scheme(), {.method = sensitivity}),
               InputError);
  const PetscOption implicit("-ts_type", "beuler");
  EXPECT_THROW(differentiate(reference_case("4")), InputError);
}

// Where the residuals vanish, the Gauss-Newton matrix is the derivative of the gradient.
TEST(Curvature, IsTheHessianAtAPerfectFit) {
  Case problem = random_case({5, 1, 2, 2}, {70, 9, 30}, 8);
  const Layout& layout = problem.network.layout;
  Evaluator evaluator(PETSC_COMM_WORLD, layout, problem.scheme);
  for (Record& record : problem.records) {
    record.targets = evaluator.simulate(problem.network, record).outputs;
  }
  Curvature curvature;
  std::vector<double> gradient(layout.size());
  evaluator.curvature(problem.network, problem.records, gradient, curvature);

  const std::size_t shared = curvature.shared_size;
  for (std::size_t place = 0; place < layout.size(); ++place) {
    constexpr double nudge_size = 1e-8;
    Case moved = problem;
    moved.network.parameters[place] += nudge_size;
    evaluator.gradient(moved.network, moved.records, gradient);
    std::vector<double> row(gradient.data(), gradient.data() + shared);
    if (place >= shared) {
      const double* own = &gradient[layout.initial_state((place - shared) / layout.neurons)];
      row.insert(row.end(), own, own + layout.neurons);
    }
    for (double& value : row) value /= nudge_size;
    const double* found = place < shared ? &curvature.shared[place * shared]
                                         : &curvature.strips[(place - shared) * row.size()];
    EXPECT_LT(distance({found, row.size()}, row), 1e-4) << place;
  }
}

// With y the outputs, v'R'R w is the weighted sum of (dy/dp v) (dy/dp w), here by differences.
TEST(Curvature, ProductsAgreeWithDifferencesOfTheOutputs) {
  for (const Layout& layout : {Layout{21, 2, 2, 2}, Layout{30, 1, 1, 1, Activation::tanh,
                                                           random_connections(30, 4, 0, 1)}}) {
    const Case problem = random_case(layout, {25, 20, 3}, 5);
    Evaluator evaluator(PETSC_COMM_WORLD, layout, problem.scheme,
                        {.sharing = Sharing::neurons, .memory_budget = 2e4});
    Evaluator alone(PETSC_COMM_SELF, layout, problem.scheme);
    Random random(1);
    std::array<std::vector<double>, 2> directions;
    std::array<std::vector<double>, 2> slopes;
    for (std::size_t d = 0; d < 2; ++d) {
      constexpr double nudge = 1e-5;
      Network ahead = problem.network;
      Network behind = problem.network;
      for (std::size_t place = 0; place < layout.size(); ++place) {
        ahead.parameters[place] += nudge * directions[d].emplace_back(random.normal());
        behind.parameters[place] -= nudge * directions[d].back();
      }
      for (const Record& record : problem.records) {
        const std::vector<double> high = alone.simulate(ahead, record).outputs;
        const std::vector<double> low = alone.simulate(behind, record).outputs;
        for (std::size_t cell = 0; cell < high.size(); ++cell)
          slopes[d].push_back(std::sqrt(record.weights[cell]) * (high[cell] - low[cell]) /
                              (2 * nudge));
      }
    }
    std::vector<double> product(layout.size());
    evaluator.curvature_times(problem.network, problem.records, directions[0], product);
    EXPECT_NEAR(std::inner_product(product.begin(), product.end(), directions[1].begin(), 0.0) /
                    std::inner_product(slopes[0].begin(), slopes[0].end(), slopes[1].begin(), 0.0),
                1, 1e-5);
  }
}

TEST(Curvature, AChordGradientIsTheGradientForMovedTargets) {
  Case problem = random_case({6, 1, 2}, {25, 20, 3}, 5);
  const Network other = random_case({6, 1, 2}, {}, 6).network;
  Evaluator evaluator(PETSC_COMM_WORLD, other.layout, problem.scheme);
  std::vector<double> chord(other.layout.size());
  EXPECT_DOUBLE_EQ(evaluator.chord_gradient(problem.network, other, problem.records, chord).fit,
                   evaluator.loss(other, problem.records).fit);
  for (Record& record : problem.records) {
    const std::vector<double> own = evaluator.simulate(problem.network, record).outputs;
    const std::vector<double> moved = evaluator.simulate(other, record).outputs;
    for (std::size_t cell = 0; cell < own.size(); ++cell)
      record.targets[cell] += own[cell] - moved[cell];
  }
  EXPECT_LT(distance(chord, differentiate(problem).gradient), 1e-12);
}

/// A chain at rest, driven and read at one place.
Case local_case() {
  constexpr std::size_t test_neurons = 1000;
  const Layout layout{
      test_neurons, 1, 1, 1, Activation::tanh, random_connections(test_neurons, 6, 8, 1)};
  Case problem = random_case(layout, {30}, 1);
  problem.network = random_network(layout, {.input_weights = 0, .readout = 0}, 1);
  for (std::size_t n = 490; n < 510; ++n) {
    problem.network.parameters[layout.input_weights(n)] = 1;
    problem.network.parameters[layout.readout(0) + n + 10] = 0.3;
  }
  std::fill_n(problem.records[0].inputs.begin(), 14, 0.0);  // At first nothing moves at all.
  return problem;
}

TEST(WindowedGradient, IsCloseToTheFullOneForAFractionOfTheWork) {
  const Case problem = local_case();
  const Outcome full = differentiate(problem, {}, PETSC_COMM_SELF);
  const Outcome windowed = differentiate(
      problem, {.sharing = Sharing::neurons, .window = {.enabled = true, .block_size = 8}});
  const Layout& layout = problem.network.layout;
  EXPECT_LT(distance(extract(layout, Group::weights, windowed.gradient),
                     extract(layout, Group::weights, full.gradient)),
            1e-3);
  EXPECT_LT(8 * all_sum(PETSC_COMM_WORLD, windowed.cost.updates), full.cost.updates);
}

TEST(WindowedGradient, IsExactForItsOwnRunOnAnyRanks) {
  const Layout layout{90, 2, 2, 2, Activation::tanh, random_connections(90, 7, 0, 2)};
  const Case problem = random_case(layout, {15, 6}, 9);
  const EvaluatorOptions narrow{.sharing = Sharing::neurons,
                                .window = {.enabled = true, .block_size = 8, .capacity = 32}};
  const Outcome outcome = differentiate(problem, narrow);
  EXPECT_GT(distance(outcome.gradient, differentiate(problem).gradient), 0.05);
  EXPECT_LT(distance(outcome.gradient, differentiate(problem, narrow, PETSC_COMM_SELF).gradient),
            1e-12);
  Evaluator evaluator(PETSC_COMM_SELF, layout, problem.scheme, narrow);
  EXPECT_LT(check_gradient(evaluator, problem.network, problem.records), 1e-6);
}

}  // namespace
}  // namespace fovea::learning::cases
