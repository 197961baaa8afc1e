#include "fovea/learning/training.hpp"

#include <chrono>
#include <cmath>
#include <filesystem>
#include <thread>

#include "fovea/learning/generate.hpp"
#include "fovea/run/stop.hpp"
#include "io/sample_file.hpp"
#include "learning/cases.hpp"
#include "learning/fitting.hpp"
#include "learning/training/candidate.hpp"
#include "learning/training/damped_system.hpp"
#include "learning/training/forcing.hpp"
#include "learning/training/online.hpp"
#include "learning/training/optimizers.hpp"
#include "learning/training/parameter_split.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {
namespace {

using fitting::error_of;
using fitting::fit;
using fitting::taught;
using testing::HasSubstr;

TrainingOptions paper_task(Optimizer optimizer, std::size_t iterations) {
  return {.form = Form::paper,
          .neurons = 6,
          .optimizer = optimizer,
          .starts = 3,
          .iterations = iterations,
          .tolerance = 0.01};
}

/// A path that is free at first, and removed in the end.
struct FreePath : samples::SampleFile {
  FreePath() : SampleFile("") {
    if (rank_of(MPI_COMM_WORLD) == 0) std::filesystem::remove(path());
    barrier(MPI_COMM_WORLD);
  }
};

TEST(Training, LearnsThePapersTrajectories) {
  const Series circle = trajectory(Figure2d::circle, 64);
  const Series eight = trajectory(Figure2d::eight, 64);
  EXPECT_LT(error_of(fit(circle, paper_task(Optimizer::lbfgs, 100)), circle), 0.015);
  EXPECT_LT(error_of(fit(circle, paper_task(Optimizer::adam, 400)), circle), 0.015);
  EXPECT_LT(error_of(fit(eight, paper_task(Optimizer::levenberg_marquardt, 40)), eight), 0.015);
  TrainingOptions forced = paper_task(Optimizer::lbfgs, 60);
  forced.forcing = 2;
  forced.method = GradientMethod::forward_adjoint;
  EXPECT_LT(error_of(fit(eight, forced), eight), 0.015);
}

TEST(Training, PredictsNewInputsBetterThanTheNoiseItSaw) {
  Series series = taught({.steps = 500, .noise = 0.02});
  for (std::size_t row = 3; row < series.rows(); row += 5) series.outputs[row] = NAN;
  const Model model = fit(series, {.neurons = 3, .starts = 2, .effort = Effort::fast});
  EXPECT_LT(error_of(model, taught({.steps = 200, .seed = 9}), 20), 0.015);
}

TEST(Training, GivesEachTrialItsOwnInitialState) {
  Series series{"t", {}, {"y"}};
  for (int trial = 0; trial < 12; ++trial) {
    std::vector<double> times;
    std::vector<double> outputs;
    for (int row = 0; row < 8 + trial; ++row) {
      times.push_back(0.2 * row + 0.05 * (row % 2));
      outputs.push_back((trial - 5.5) * std::exp(-times.back()));
    }
    series.append({times, {}, outputs});
  }
  const Model model = fit(series, {.neurons = 2, .starts = 1, .iterations = 60});
  EXPECT_LT(error_of(model, series, 3), 0.02);
}

TEST(Training, BeginsOnPiecesOfLongSeriesAndOfManyTrials) {
  for (const Series& series : {taught({.steps = 9000}), taught({.steps = 30, .trials = 300})}) {
    const Model model = fit(series, {.neurons = 2, .starts = 1, .tolerance = 0.02});
    EXPECT_LT(error_of(model, taught({.steps = 200, .seed = 9}), 10), 0.03);
  }
}

TEST(Training, DoesNotLearnShortNoisyTrialsByHeart) {
  const Model model =
      fit(taught({.steps = 10, .trials = 100, .noise = 0.1}), {.neurons = 3, .starts = 1});
  EXPECT_LT(error_of(model, taught({.steps = 10, .trials = 20, .seed = 9})), 0.03);
}

TEST(Training, SurvivesConstantColumnsAndKeepsWhatIsNotLearned) {
  Series series = taught({.steps = 40});
  std::ranges::fill(series.inputs, 0.1);
  std::ranges::fill(series.outputs, 1e9);
  const Model first = fit(series, {.neurons = 2, .starts = 1, .iterations = 20});
  EXPECT_LT(error_of(first, series), 1e-4 * 1e9);

  const Series other = taught({.steps = 40});
  const Model start = make_teacher({.neurons = 3, .seed = 8});
  const Model tuned = fit(other, {.learned = {Group::readout}, .start = start, .iterations = 5});
  EXPECT_EQ(tuned.members[0].network.get(Group::weights),
            start.members[0].network.get(Group::weights));
  EXPECT_LT(error_of(tuned, other), error_of(start, other));
}

TEST(Training, GivesTheSameModelOnAnyRanks) {
  const Series series = taught({.steps = 100, .noise = 0.05});
  const TrainingOptions options{.neurons = 2, .starts = 4, .effort = Effort::fast};
  EXPECT_EQ(to_json(fit(series, options)), to_json(fit(series, options, {}, MPI_COMM_SELF)));
}

// Ranks with other processors differ in their last digits. Here their dampings do.
TEST(Training, RanksThatComputeDifferentlyTakeTheSameSteps) {
  const cases::Case problem = cases::random_case({12, 1, 1}, {30, 30, 30}, 1);
  const Layout& layout = problem.network.layout;
  for (const auto& [optimize, method] :
       {std::pair(&lbfgs, GradientMethod::adjoint),
        std::pair(&levenberg_marquardt, GradientMethod::adjoint),
        std::pair(&levenberg_marquardt, GradientMethod::sensitivity)}) {
    Evaluator evaluator(MPI_COMM_WORLD, layout, problem.scheme, {.method = method});
    Network network = problem.network;
    Objective objective(evaluator, problem.records, {.learned = std::vector(layout.size(), true)});
    OptimizerState state{0.01 * (1 + 1e-9 * rank_of(MPI_COMM_WORLD))};
    int left = 5;
    optimize(objective, network, state,
             [&](const Network&, const Assessment&) { return --left > 0; });
    std::vector<double> first = network.parameters;
    broadcast(MPI_COMM_WORLD, first);
    EXPECT_EQ(network.parameters, first);
    EXPECT_EQ(left, 0);
    if (optimize == &lbfgs) {
      EXPECT_EQ(all_sum(MPI_COMM_WORLD, state.memory.size()),
                12 * layout.size());  // Each part once.
    }
  }
}

TEST(Training, ProductsAloneFitAsSensitivitiesDo) {
  const Series series = taught({.steps = 200, .noise = 0.01});
  const Model model = fit(series, {.neurons = 12,
                                   .optimizer = Optimizer::levenberg_marquardt,
                                   .method = GradientMethod::adjoint,
                                   .starts = 1,
                                   .iterations = 20});
  EXPECT_LT(error_of(model, series), 0.013);
}

TEST(Pitfall, L3SingleRowsAreNotEnoughToLearnFrom) {
  const Series series{"t", {}, {"y"}, {0, 0}, {}, {1, 2}, {1, 2}};
  EXPECT_THAT(samples::refusal_of([&] { fit(series, {}); }), HasSubstr("at least two times"));
}

TEST(Pitfall, L5AHugeRateBacksOff) {
  const Series series = taught({.steps = 60});
  const double untrained = error_of(fit(series, {.starts = 1, .iterations = 0}), series);
  for (const Optimizer optimizer : {Optimizer::descent, Optimizer::adam}) {
    for (const double rate : {1e6, 1e300}) {
      const Model model =
          fit(series, {.optimizer = optimizer, .starts = 1, .iterations = 30, .rate = rate});
      EXPECT_LT(error_of(model, series), untrained);
    }
  }
}

TEST(Training, GoesOnBitForBitAfterEveryInterruption) {
  const Series series = taught({.steps = 80, .trials = 2, .noise = 0.05});
  for (const TrainingOptions& options :
       {TrainingOptions{.neurons = 10, .starts = 2, .effort = Effort::fast},
        TrainingOptions{.neurons = 3, .starts = 3, .forcing = 1, .effort = Effort::fast},
        TrainingOptions{
            .neurons = 17, .optimizer = Optimizer::lbfgs, .starts = 1, .iterations = 150},

        TrainingOptions{.optimizer = Optimizer::adam, .starts = 1, .iterations = 300}}) {
    const FreePath checkpoint;
    std::optional<Model> resumed;
    // Wherever the stops fall, the result must be the same.
    for (auto wait = std::chrono::microseconds(500); !resumed; wait = wait * 3 / 2) {
      try {
        const std::jthread stopper([wait] {
          std::this_thread::sleep_for(wait);
          request_stop();
        });
        resumed = fit(series, options, {.checkpoint = checkpoint.path()});
      } catch (const Interrupted&) {
        EXPECT_TRUE(std::filesystem::exists(checkpoint.path()));
      }
      take_stop_request();
    }
    EXPECT_EQ(to_json(*resumed), to_json(fit(series, options)));
  }
}

TEST(Training, SplitsALargeNetworkWithoutChangingItsSteps) {
  const Series series = taught({.steps = 20, .noise = 0.05});
  for (const Optimizer optimizer : {Optimizer::lbfgs, Optimizer::adam}) {
    const TrainingOptions options{
        .neurons = 2000,
        .fan_in = 16,
        .learned = {Group::weights, Group::gains, Group::decays, Group::readout,
                    Group::initial_state},
        .optimizer = optimizer,
        .window = {.enabled = optimizer == Optimizer::adam},
        .starts = 1,
        .iterations = 6,
        .rate = optimizer == Optimizer::adam ? std::optional(1e-4) : std::nullopt,
        .weight_decay = 1e-3};
    const Network split = fit(series, options).members.at(0).network;
    const Network alone = fit(series, options, {}, MPI_COMM_SELF).members.at(0).network;
    EXPECT_LT(cases::distance(split.parameters, alone.parameters), 1e-8);
    EXPECT_EQ(
        parallelism_of(make_setup(series, options), 1, 1, MPI_COMM_WORLD) == Parallelism::parts,
        size_of(MPI_COMM_WORLD) > 1);
  }
}

TEST(Training, StoresPartsForAnyNumberOfRanks) {
  const Network whole = cases::random_case({40, 1, 1, 2}, {}, 1).network;
  const Layout part = own_part(MPI_COMM_WORLD, whole.layout, {});
  // Adam's memory: two vectors and a count.
  const auto candidate_of = [](const Network& network) {
    Candidate candidate;
    candidate.restart(network, network, {});
    for (const double factor : {2.0, 3.0}) {
      for (const double value : network.parameters) candidate.memory.push_back(factor * value);
    }
    candidate.memory.push_back(7);
    return candidate;
  };
  for (const Layout& written : {part, whole.layout}) {
    const FreePath checkpoint;
    fovea::Run(MPI_COMM_WORLD, {.checkpoint = checkpoint.path()})
        .save_now([&](CheckpointWriter& out) {
          candidate_of(cut_to(written, whole)).save(out, MPI_COMM_WORLD, "start", nullptr);
        });
    fovea::Run run(MPI_COMM_WORLD, {.checkpoint = checkpoint.path()});
    for (const Layout& read : {part, whole.layout}) {
      Candidate loaded = Candidate::load(*run.resumed(), "start", read);
      loaded.load_memory(*run.resumed(), "start", nullptr);
      const Candidate expected = candidate_of(cut_to(read, whole));
      EXPECT_EQ(loaded.network.parameters, expected.network.parameters);
      EXPECT_EQ(loaded.best, expected.best);
      EXPECT_EQ(loaded.memory, expected.memory);
    }
  }
}

TEST(Training, FitsAStiffNetworkByAnImplicitScheme) {
  const Series series = taught({.steps = 60});
  Model start = make_teacher({.neurons = 2, .step = 0.3, .seed = 3});
  start.members[0].network.set(Group::decays, {500, 1});
  start.scheme = make_scheme("beuler");
  EXPECT_LT(5 * error_of(fit(series, {.start = start, .iterations = 8}), series),
            error_of(start, series));
}

TEST(Gradient, OfAPartHoldsOnlyItsRows) {
  cases::Case problem = cases::random_case(
      {300, 1, 2, 2, Activation::tanh, random_connections(300, 5, 0, 1)}, {9, 7}, 3);
  const std::vector<double> expected = cases::differentiate(problem, {}, MPI_COMM_SELF).gradient;
  const Layout part = own_part(MPI_COMM_WORLD, problem.network.layout, {});
  problem.network = cut_to(part, problem.network);
  EXPECT_EQ(all_sum(MPI_COMM_WORLD, problem.network.get(Group::weights).size()), 300U * 5);
  EXPECT_LT(
      cases::distance(gather_parts(MPI_COMM_WORLD, part, cases::differentiate(problem).gradient),
                      expected),
      1e-12);
}

TEST(Training, GoesOnFromACheckpointOfVersionOne) {
  // It holds a start that has learned the circle, which one with no iterations could not.
  const FreePath checkpoint;
  if (rank_of(MPI_COMM_WORLD) == 0) {
    std::filesystem::copy(FOVEA_TESTS_FOLDER "/learning/version-1.checkpoint", checkpoint.path());
  }
  barrier(MPI_COMM_WORLD);
  const Series circle = trajectory(Figure2d::circle, 16);
  TrainingOptions options = paper_task(Optimizer::levenberg_marquardt, 0);
  options.starts = 1;
  EXPECT_GT(error_of(fit(circle, options), circle), 0.1);
  EXPECT_LT(error_of(fit(circle, options, {.checkpoint = checkpoint.path()}), circle), 0.015);
}

TEST(Training, FinishesOneNetworkWhenNoTimeIsLeft) {
  const Series series = taught({.steps = 50});
  RunOptions late{.time_limit = 60};
  late.start -= std::chrono::hours(1);
  const Model model = fit(series, {.neurons = 3, .starts = 4}, late);
  EXPECT_EQ(model.members.size(), 1U);
  EXPECT_LT(error_of(model, series), 10);
}

TEST(Training, RefusesOptionsThatDoNotGoTogether) {
  const Series series = taught({.steps = 10});
  const auto refusal = [&](const TrainingOptions& options) {
    return samples::refusal_of([&] { fit(series, options); });
  };
  EXPECT_THAT(
      refusal({.optimizer = Optimizer::levenberg_marquardt, .method = GradientMethod::two_pass}),
      HasSubstr("`gradient=sensitivity`"));
  EXPECT_THAT(refusal({.optimizer = Optimizer::lbfgs, .rate = 1}), HasSubstr("`rate`"));
  EXPECT_THAT(refusal({.fan_in = 9}), HasSubstr("`fan_in=9`"));
  EXPECT_THAT(refusal({.form = Form::paper, .neurons = 1}), HasSubstr("`neurons=2`"));
  EXPECT_THAT(refusal({.neurons = 10'000'000}), HasSubstr("memory"));
}

TEST(DampedStep, SolvesTheArrowSystem) {
  const cases::Case problem = cases::random_case({3, 1, 1, 4}, {9, 5, 7, 6, 4}, 1);
  const Layout& layout = problem.network.layout;
  Evaluator evaluator(MPI_COMM_SELF, layout, problem.scheme);
  Curvature curvature;
  std::vector<double> gradient(layout.size());
  evaluator.curvature(problem.network, problem.records, gradient, curvature);
  constexpr double fixed_damping = 0.01;
  std::vector<double> step;
  ASSERT_TRUE(damped_step(MPI_COMM_SELF, curvature, layout.neurons, gradient, fixed_damping, step));

  const std::size_t shared = curvature.shared_size;
  std::vector<double> product(layout.size());
  for (std::size_t i = 0; i < layout.size(); ++i) {
    product[i] -= fixed_damping * step[i];
    const double* row = i < shared ? &curvature.shared[i * shared]
                                   : &curvature.strips[(i - shared) * (shared + layout.neurons)];
    for (std::size_t j = 0; j < shared; ++j) product[i] -= row[j] * step[j];
    if (i < shared) continue;
    for (std::size_t j = 0; j < shared; ++j) product[j] -= row[j] * step[i];
    for (std::size_t n = 0; n < layout.neurons; ++n) {
      product[i] -= row[shared + n] * step[i - (i - shared) % layout.neurons + n];
    }
  }
  EXPECT_LT(cases::distance(product, gradient), 1e-10);
}

TEST(Forcing, FeedsTheErrorBack) {
  // u' = -u + 3 (a - u) with a = 1 from u = 0 gives u = 3 (1 - exp(-4 t)) / 4.
  Network network({.neurons = 1, .outputs = 1, .activation = Activation::identity});
  network.set(Group::readout, {1});
  const Record record{std::vector(50, 0.01), {}, std::vector(51, 1.0), std::vector(51, 1.0)};
  const Forcing forcing(network, 3);
  const Network forced = forcing.apply(network);
  Evaluator evaluator(MPI_COMM_SELF, forced.layout, make_scheme());
  EXPECT_NEAR(evaluator.simulate(forced, forcing.apply(record, make_scheme())).outputs.back(),
              0.75 * (1 - std::exp(-2.0)), 1e-7);
  EXPECT_EQ(forcing.remove(forced).parameters, network.parameters);
}

TEST(Online, ImprovesOnItsOpeningWithEveryMethod) {
  const std::string text = to_csv(taught({.steps = 3000, .noise = 0.01}));
  const Series test = taught({.steps = 300, .seed = 5});
  for (const std::optional<GradientMethod> method :
       {std::optional<GradientMethod>(), std::optional(GradientMethod::forward_adjoint)}) {
    std::istringstream input(text);
    SeriesStream stream(MPI_COMM_WORLD, input, "pipe", {.inputs = {"u"}, .outputs = {"y"}});
    fovea::Run run(MPI_COMM_WORLD);
    std::vector<Model> published;
    const std::optional<Model> model =
        learn_online(stream,
                     {.neurons = 3,
                      .method = method,
                      .starts = 1,
                      .iterations = 3,
                      .rate = method ? std::optional(0.02) : std::nullopt},
                     {.opening = 60, .horizon = 25}, run,
                     [&](const Model& so_far) { published.push_back(so_far); });
    EXPECT_LT(2 * error_of(model.value_or(Model{}), test), error_of(published.at(0), test));
  }
}

}  // namespace
}  // namespace fovea::learning
