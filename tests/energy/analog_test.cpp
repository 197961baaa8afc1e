#include <gmock/gmock.h>

#include <cmath>

#include "energy/real_neurons.hpp"
#include "fovea/core/error.hpp"
#include "petsc_option.hpp"
#include "problems.hpp"
#include "stock_type.hpp"

namespace fovea {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

constexpr Point small_grid{8, 6, 1};

std::vector<Kinetic> all_kinetics() {
  return {hopfield_kinetic(), flat_kinetic(), descent_kinetic(), bounded_descent_kinetic(0.7)};
}

std::vector<AttentionOptions> all_windows() {
  return {{.kind = AttentionKind::all},
          {.kind = AttentionKind::independent, .count = 12},
          {.kind = AttentionKind::independent, .share = 0, .benefit = BenefitKind::gradient},
          {.kind = AttentionKind::jumping, .share = 0},
          {.kind = AttentionKind::jumping, .count = 8, .windows = 2, .control = Control::neural},
          {.kind = AttentionKind::rolling, .count = 16},
          {.kind = AttentionKind::rolling, .count = 9, .windows = 2, .limiter = 0.1}};
}

/// -dE/dv without the barrier, from the terms.
std::vector<double> fields_at(const KnownProblem& problem, const std::vector<double>& v) {
  std::vector<double> fields(v.size());
  std::ranges::transform(problem.linear, fields.begin(), std::negate{});
  for (const auto& term : problem.products) {
    fields[term.i] -= term.weight * v[term.j];
    fields[term.j] -= term.weight * v[term.i];
  }
  return fields;
}

/// The outputs after each round, as rank 0's and the others' rows.
std::vector<std::vector<double>> path_of(const Quadratic& problem, RelaxOptions options) {
  std::vector<std::vector<double>> path;
  options.observe = [&](const Snapshot& now) {
    path.emplace_back(now.outputs.begin(), now.outputs.end());
  };
  static_cast<void>(answer_to(problem, options));
  return path;
}

TEST(Analog, TheEnergyNeverRisesUnderAnyDynamicsAndWindow) {
  KnownProblem known = lattice_problem(Domain::continuous, small_grid, 2);
  known.products.push_back({5, 5, 40});  // one stiff neuron
  const Quadratic problem = known.on(MPI_COMM_SELF);
  int cases = 0;
  for (const Kinetic& kinetic : all_kinetics()) {
    for (const AttentionOptions& attention : all_windows()) {
      double last = std::numeric_limits<double>::infinity();
      const auto never_rises = [&](const Snapshot& now) {
        EXPECT_LE(now.energy(), last + 1e-11) << "case " << cases;
        last = now.energy();
      };
      const Neuron neuron(++cases % 2 == 0 ? NeuronKind::tanh : NeuronKind::logistic, 0.3);
      const Answer answer = answer_to(problem, {.attention = attention,
                                                .kinetic = kinetic,
                                                .observe = never_rises,
                                                .neuron = neuron,
                                                .dwell = 1 + cases % 3,
                                                .tolerance = 1e-3});
      EXPECT_TRUE(answer.converged) << "case " << cases;
      EXPECT_LT(last, -10);
    }
  }
}

TEST(Analog, AllDynamicsAndWindowsShareTheFixedPointOfAConvexEnergy) {
  const KnownProblem known = lattice_problem(Domain::continuous, small_grid, 0.2);
  std::vector<double> expected(known.size());
  for (int k = 0; k < 200; ++k) {
    std::ranges::transform(fields_at(known, expected), expected.begin(),
                           [](double field) { return std::tanh(field); });
  }
  double energy = known.value(expected);
  for (const double v : expected) energy += v * std::atanh(v) + std::log(1 - v * v) / 2;
  const Quadratic problem = known.on(MPI_COMM_SELF);
  for (const Kinetic& kinetic : all_kinetics()) {
    for (const AttentionOptions& attention : all_windows()) {
      const Answer answer = answer_to(problem, {.attention = attention, .kinetic = kinetic});
      EXPECT_THAT(answer.values, Pointwise(DoubleNear(1e-6), expected));
      EXPECT_NEAR(answer.energy, energy, 1e-9);
    }
  }
}

TEST(Analog, OneNeuronOfEachKindRestsAtItsClosedForm) {
  const Quadratic problem = KnownProblem{Domain::continuous, {-1.5}}.on(MPI_COMM_WORLD);
  const auto rest = [&](NeuronKind kind) {
    return answer_to(problem, {.kinetic = flat_kinetic(), .neuron = Neuron(kind, 2)});
  };
  EXPECT_NEAR(rest(NeuronKind::tanh).energy, -2 * std::log(std::cosh(0.75)), 1e-12);
  EXPECT_NEAR(rest(NeuronKind::logistic).energy, -2 * std::log(1 + std::exp(0.75)), 1e-12);
  EXPECT_NEAR(rest(NeuronKind::logistic).values[0], 1 / (1 + std::exp(-0.75)), 1e-6);
  EXPECT_NEAR(rest(NeuronKind::linear).values[0], 0.75, 1e-6);
  EXPECT_NEAR(rest(NeuronKind::linear).energy, -0.5625, 1e-12);
}

TEST(Analog, HopfieldAndFlatTraceTheSamePathAndDescentAnother) {
  const PetscOption step("-ts_dt", "0.002");
  const Quadratic problem = lattice_problem(Domain::continuous, {4, 3, 1}, 1).on(MPI_COMM_SELF);
  const auto path = [&](const Kinetic& kinetic) {
    return path_of(problem, {.attention = {.kind = AttentionKind::all},
                             .kinetic = kinetic,
                             .dwell = 250,
                             .tolerance = 0.05});
  };
  const auto hopfield = path(hopfield_kinetic());
  const auto flat = path(flat_kinetic());
  for (std::size_t k = 1; k < 5; ++k) {
    EXPECT_THAT(flat.at(k), Pointwise(DoubleNear(2e-3), hopfield.at(k)));
  }
  EXPECT_THAT(path(descent_kinetic()).at(2),
              testing::Not(Pointwise(DoubleNear(2e-2), hopfield.at(2))));
}

TEST(Analog, TheSpeedBoundHoldsAndIsReached) {
  constexpr double speed = 0.5;
  const PetscOption step("-ts_dt", "0.01");
  KnownProblem known = lattice_problem(Domain::continuous, {4, 3, 1}, 1);
  known.linear[0] = 10;
  const auto path =
      path_of(known.on(MPI_COMM_SELF),
              {.kinetic = bounded_descent_kinetic(speed), .dwell = 1, .tolerance = 0.1});
  double fastest = 0;
  for (std::size_t k = 1; k < path.size(); ++k) {
    for (std::size_t i = 0; i < path[k].size(); ++i) {
      fastest = std::max(fastest, std::abs(path[k][i] - path[k - 1][i]) / 0.01);
    }
  }
  EXPECT_LE(fastest, speed * (1 + 1e-9));
  EXPECT_GT(fastest, speed * 0.99);
}

TEST(Analog, NeuralControlTakesThePathOfExactControl) {
  const Quadratic problem = lattice_problem(Domain::continuous, small_grid, 1).on(MPI_COMM_SELF);
  RelaxOptions options{.attention = {.count = 10}, .tolerance = 1e-3};
  const auto exact = path_of(problem, options);
  options.attention.control = Control::neural;
  EXPECT_EQ(path_of(problem, options), exact);
}

TEST(Analog, TheAnswerIsThatOfOneRank) {
  for (const Point sides : {Point{50, 1, 1}, small_grid, Point{5, 4, 3}}) {
    const KnownProblem known = lattice_problem(Domain::continuous, sides, 0.8);
    for (const AttentionOptions& attention : all_windows()) {
      const RelaxOptions options{.attention = attention, .dwell = 4, .tolerance = 0.02};
      EXPECT_EQ(answer_to(known.on(MPI_COMM_WORLD), options),
                answer_to(known.on(MPI_COMM_SELF), options));
    }
  }
}

TEST(Analog, AttentionLeavesRestingNeuronsAlone) {
  KnownProblem known = lattice_problem(Domain::continuous, {48, 48, 1}, 0.1);
  std::ranges::fill(known.linear, 0);
  known.linear[1000] = 1;
  const Quadratic problem = known.on(MPI_COMM_WORLD);
  const auto updates = [&](AttentionKind kind, std::int64_t count) {
    std::int64_t total = 0;
    static_cast<void>(
        answer_to(problem, {.attention = {.kind = kind, .share = 0, .count = count},
                            .observe = [&](const Snapshot& now) { total = now.attendance.updates; },
                            .dwell = 2}));
    return total;
  };
  const std::int64_t all = updates(AttentionKind::all, 0);
  EXPECT_LT(8 * updates(AttentionKind::jumping, 0), all);
  EXPECT_LT(4 * updates(AttentionKind::rolling, 100), all);
}

TEST(Analog, APolicyOfOnesOwnChoosesTheWindows) {
  struct Nothing final : Attention {
    Window choose(Benefits& /*benefits*/) override { return {}; }
  };
  const Quadratic problem = KnownProblem{Domain::continuous, {-1}}.on(MPI_COMM_WORLD);
  EXPECT_EQ(answer_to(problem, {.policy = [] { return std::make_unique<Nothing>(); }}).values[0],
            0);
}

TEST(Analog, StockSteppersReachTheSameRest) {
  const Quadratic problem = lattice_problem(Domain::continuous, small_grid, 0.2).on(MPI_COMM_WORLD);
  const Answer fused = answer_to(problem, {});
  int cases = 0;
  for (const char* type :
       {"euler", "rk", "ssp", "beuler", "rosw", "arkimex", "cn", "theta", "alpha", "bdf"}) {
    const StockType option("-ts_type", type);
    const Answer answer = answer_to(problem, {.kinetic = all_kinetics()[cases++ % 4], .dwell = 6});
    EXPECT_TRUE(answer.converged) << type;
    EXPECT_THAT(answer.values, Pointwise(DoubleNear(1e-6), fused.values)) << type;
  }
}

TEST(Analog, PetscsOwnMatrixGivesTheSameRest) {
  const KnownProblem known = lattice_problem(Domain::continuous, small_grid, 0.8);
  const RelaxOptions options{.attention = {.count = 12}};
  const Answer compact = answer_to(known.on(MPI_COMM_WORLD), options);
  const StockType option("-mat_type", "aij");
  EXPECT_THAT(answer_to(known.on(MPI_COMM_WORLD), options).values,
              Pointwise(DoubleNear(1e-6), compact.values));
}

TEST(Analog, AStepLimitEndsTheRelaxation) {
  const Quadratic problem = KnownProblem{Domain::continuous, {-1}}.on(MPI_COMM_WORLD);
  const PetscOption step("-ts_dt", "0.125");
  for (const auto& [name, value] : {std::pair{"-ts_max_steps", "20"}, {"-ts_max_time", "2.5"}}) {
    const PetscOption limit(name, value);
    const Answer answer = answer_to(problem, {}, {.on_message = [](Severity, std::string_view) {}});
    EXPECT_FALSE(answer.converged);
    EXPECT_NEAR(answer.values[0], std::tanh(1 - std::pow(0.875, 20)), 1e-12);
  }
}

TEST(Analog, TheJacobianIsThatOfFiniteDifferences) {
  KnownProblem known = lattice_problem(Domain::continuous, {3, 3, 1}, 1);
  known.products.push_back({4, 4, 0.7});
  const Quadratic problem = known.on(MPI_COMM_SELF);
  const QuadraticEnergy energy(problem.couplings, problem.linear);
  const std::vector<Node> rows{0, 1, 3, 4, 8};
  for (const Kinetic& kinetic : all_kinetics()) {
    const Flow flow(Neuron(), kinetic, 1);
    VirtualNeurons all{problem.linear, LargeVector<double>(9, 0.3), LargeVector<float>(9, 0.5)};
    RealNeurons real(energy, flow, all);
    const Window window{rows, std::ssize(rows)};
    real.load(window, flow.step());
    const Jacobian jacobian = *real.jacobian(0);
    for (std::int64_t column = 0; column < std::ssize(rows); ++column) {
      std::vector<double> before(rows.size());
      std::vector<double> after(rows.size());
      real.rate(0, before);
      real.state()[column] += 1e-7;
      real.rate(0, after);
      for (std::size_t row = 0; row < rows.size(); ++row) {
        double entry = 0;
        for (auto k = jacobian.offsets[row]; k < jacobian.offsets[row + 1]; ++k) {
          if (jacobian.columns[k] == column) entry += jacobian.values[k];
        }
        EXPECT_NEAR(entry, (after[row] - before[row]) / 1e-7, 1e-5);
      }
    }
  }
}

TEST(Analog, LinearNeuronsWithoutAMinimumAreRefused) {
  const Quadratic problem =
      KnownProblem{Domain::continuous, {1, 0}, {{0, 1, 3}}}.on(MPI_COMM_WORLD);
  EXPECT_THROW(answer_to(problem, {.neuron = Neuron(NeuronKind::linear)}), InputError);
}

TEST(Layout, GridsAreRecognisedByTheirCouplings) {
  for (const Point sides : {Point{9, 1, 1}, Point{7, 4, 1}, Point{4, 6, 5}}) {
    const Quadratic problem = lattice_problem(Domain::spin, sides, 1).on(MPI_COMM_WORLD);
    EXPECT_EQ(problem.layout.grid.value_or(Grid({1, 1, 1}, 1)).sides(), sides);
  }
  EXPECT_FALSE(random_problem(Domain::spin, 60, 0.1, 1).on(MPI_COMM_WORLD).layout.grid);
}

}  // namespace
}  // namespace fovea
