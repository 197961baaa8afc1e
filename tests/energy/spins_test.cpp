#include <gtest/gtest.h>

#include <cmath>

#include "energy/spins/merge.hpp"
#include "energy/spins/peel.hpp"
#include "energy/spins/recombine.hpp"
#include "fovea/run/stop.hpp"
#include "problems.hpp"
#include "run/scratch_path.hpp"
#include "stock_type.hpp"

namespace fovea {
namespace {

std::vector<RelaxOptions> all_anneals() {
  return {{},
          {.annealing = Annealing::thermal},
          {.annealing = Annealing::inertial},
          {.attention = {.count = 24}, .annealing = Annealing::inertial, .windowed = true},
          {.kinetic = hopfield_kinetic()},
          {.attention = {.kind = AttentionKind::jumping, .count = 32},
           .kinetic = flat_kinetic(),
           .windowed = true}};
}

TEST(Spins, SmallProblemsReachTheBruteForceOptimum) {
  for (int trial = 0; trial < 36; ++trial) {
    const Node size = trial < 2 ? 16 : 1 + trial % 12;
    KnownProblem known = random_problem(trial % 3 == 0 ? Domain::binary : Domain::spin, size,
                                        trial % 4 == 3 ? 0.3 : 0.9, trial);
    known.maximize = trial % 5 == 0;
    const Answer answer = answer_to(known.on(MPI_COMM_WORLD), {});
    EXPECT_NEAR(answer.energy, known.brute_force(), 1e-9) << "trial " << trial;
    EXPECT_NEAR(answer.energy, known.value(answer.values), 1e-9) << "trial " << trial;
  }
}

TEST(Spins, EveryDynamicsReachesTheOptimum) {
  for (int trial = 0; trial < 6; ++trial) {
    const KnownProblem known =
        random_problem(trial < 3 ? Domain::binary : Domain::spin, 12, 0.8, trial);
    const double optimum = known.brute_force();
    for (const RelaxOptions& options : all_anneals()) {
      EXPECT_NEAR(answer_to(known.on(MPI_COMM_SELF), options).energy, optimum, 1e-9) << trial;
    }
  }
}

TEST(Spins, CoefficientsOfAnySizeAreSolved) {
  for (int trial = 0; trial < 12; ++trial) {
    KnownProblem known = random_problem(Domain::binary, 10, 0.8, 2 * trial);
    Random random(trial);
    const double scale = std::pow(10, random.uniform(-40, 40));
    for (double& term : known.linear) term *= scale;
    for (auto& term : known.products) {
      term.weight = scale * (random.below(4) == 0 ? 1e8 : term.weight);  // some are penalties
    }
    EXPECT_NEAR(answer_to(known.on(MPI_COMM_WORLD), {}).energy / scale, known.brute_force() / scale,
                1e-6)
        << "trial " << trial;
  }
}

TEST(Spins, PeelingKeepsTheEnergyOfEveryState) {
  for (int trial = 0; trial < 20; ++trial) {
    const KnownProblem known = random_problem(Domain::spin, 40, 0.04 + 0.006 * trial, trial);
    const Quadratic problem = known.on(MPI_COMM_SELF);
    const spins::Peeled peeled = spins::peel(problem.couplings, problem.linear);
    EXPECT_FALSE(peeled.steps.empty());
    const spins::IsingModel core(peeled.core, peeled.fields, 64);
    const spins::Spins state = spins::replica(core.random_replicas(trial), 0);
    const spins::Spins all = peeled.expand(state);
    EXPECT_NEAR(core.energy(state) + peeled.constant, known.value({all.begin(), all.end()}), 1e-9);
  }
}

TEST(Spins, AMergeIsAtLeastAsGoodAsBothStates) {
  const Quadratic problem = lattice_problem(Domain::spin, {20, 20, 1}, 1).on(MPI_COMM_SELF);
  const spins::IsingModel model(problem.couplings, problem.linear, 512);
  spins::Replicas replicas = model.random_replicas(1);
  model.quench(replicas, 100);
  const auto energies = model.energies(replicas);
  for (int lane = 1; lane < spins::lane_count; ++lane) {
    spins::Spins merged = spins::replica(replicas, 0);
    const spins::Spins other = spins::replica(replicas, lane);
    EXPECT_NEAR(model.energy(other), energies[lane], 1e-3);
    spins::merge(model, merged, replicas, std::array{lane}, [] { return true; });
    EXPECT_LT(model.energy(merged), std::min(energies[0], energies[lane]) - 1e-3);
  }
}

TEST(Spins, RecombiningBeatsMergingTheSameStates) {
  const Quadratic problem = lattice_problem(Domain::spin, {40, 40, 1}, 9).on(MPI_COMM_SELF);
  const spins::IsingModel model(problem.couplings, problem.linear, 2048);
  spins::Replicas replicas = model.random_replicas(1);
  for (int k = 0; k < 50; ++k) model.sweep(replicas, 0.8 - 0.014 * k, mix(k));
  const std::array lanes{1, 2, 3, 4, 5};
  std::vector<spins::Spins> others;
  others.reserve(lanes.size());
  for (const int lane : lanes) others.push_back(spins::replica(replicas, lane));
  spins::Spins merged = spins::replica(replicas, 0);
  spins::Spins recombined = merged;
  spins::merge(model, merged, replicas, lanes, [] { return true; });
  spins::recombine(model, recombined, others, 100, 1);
  EXPECT_LT(model.energy(recombined), model.energy(merged) - 1e-3);
}

TEST(Spins, SweepsSampleBoltzmannsDistribution) {
  const Quadratic problem = KnownProblem{Domain::spin, {0, 0}, {{0, 1, -1}}}.on(MPI_COMM_SELF);
  const spins::IsingModel model(problem.couplings, problem.linear, 16);
  spins::Replicas replicas = model.random_replicas(1);
  constexpr int sweeps = 4000;
  double alike = 0;
  for (int k = 0; k < sweeps; ++k) {
    model.sweep(replicas, 1.5, mix(k));
    for (int lane = 0; lane < spins::lane_count; ++lane) {
      alike += spins::spin_in(replicas[0] ^ replicas[1], lane);
    }
  }
  EXPECT_NEAR(alike / sweeps / spins::lane_count, std::tanh(1 / 1.5), 0.02);
}

TEST(Spins, PartitionedSweepsAndMergesAreThoseOfOneRank) {
  for (const KnownProblem& known : {lattice_problem(Domain::spin, {20, 20, 1}, 1),
                                    random_problem(Domain::spin, 200, 0.04, 1)}) {
    const auto result = [&](MPI_Comm comm) {
      const Quadratic problem = known.on(comm);
      const spins::IsingModel model(problem.couplings, problem.linear, problem.layout.block);
      spins::Replicas replicas = model.random_replicas(1);
      for (int k = 0; k < 5; ++k) model.sweep(replicas, 0.4, mix(k));
      spins::Spins best = spins::replica(replicas, 3);
      spins::merge(model, best, replicas, std::array{9, 4}, [] { return true; });
      model.descend(best);
      return std::pair(model.energy(best),
                       all_gather(comm, std::span(best).first(model.rows().owned())));
    };
    EXPECT_EQ(result(MPI_COMM_WORLD), result(MPI_COMM_SELF));
  }
}

TEST(Spins, TheAnswerIsThatOfOneRank) {
  const KnownProblem known = random_problem(Domain::binary, 90, 0.08, 4);
  for (RelaxOptions options : all_anneals()) {
    options.sweeps = 24;
    EXPECT_EQ(answer_to(known.on(MPI_COMM_WORLD), options),
              answer_to(known.on(MPI_COMM_SELF), options));
  }
}

TEST(Spins, InertiaWorksUnderStockSteppers) {
  const KnownProblem known = random_problem(Domain::spin, 10, 1, 1);
  for (const char* type : {"rk", "beuler"}) {
    const StockType option("-ts_type", type);
    const RelaxOptions options{.annealing = Annealing::inertial, .sweeps = 32, .replicas = 16};
    EXPECT_NEAR(answer_to(known.on(MPI_COMM_WORLD), options).energy, known.brute_force(), 1e-9);
  }
}

/// Stops after each of the first few rounds, and goes on from the checkpoint on one rank.
void expect_to_resume(const KnownProblem& known, RelaxOptions options) {
  const Answer unbroken = answer_to(known.on(MPI_COMM_SELF), options);
  const ScratchPath scratch;
  const RunOptions saving{.checkpoint = scratch.path()};
  int seen = 0;
  options.observe = [&](const Snapshot& /*now*/) {
    if (++seen % 2 == 0) request_stop();
  };
  for (int stop = 0; stop < 2; ++stop) {
    EXPECT_THROW(answer_to(known.on(MPI_COMM_WORLD), options, saving), Interrupted);
  }
  options.observe = {};
  if (rank_of(MPI_COMM_WORLD) == 0) {
    EXPECT_EQ(answer_to(known.on(MPI_COMM_SELF), options, saving), unbroken);
  }
}

TEST(Checkpoints, AnAnnealGoesOnAsIfUnbroken) {
  for (RelaxOptions options : all_anneals()) {
    options.sweeps = 300;
    expect_to_resume(lattice_problem(Domain::spin, {6, 5, 4}, 1), options);
  }
}

TEST(Checkpoints, ADescentGoesOnAsIfUnbroken) {
  for (const auto kind : {AttentionKind::jumping, AttentionKind::rolling}) {
    expect_to_resume(lattice_problem(Domain::continuous, {10, 9, 1}, 1),
                     {.attention = {.kind = kind, .count = 20}, .tolerance = 1e-3});
  }
}

}  // namespace
}  // namespace fovea
