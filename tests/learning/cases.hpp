#pragma once

// Random problems, and a measure of agreement.

#include <petscsys.h>

#include <cmath>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "fovea/learning/evaluator.hpp"
#include "learning/random_network.hpp"

namespace fovea::learning::cases {

struct Case {
  Scheme scheme;
  Network network;
  std::vector<Record> records;
};

/// Uneven steps, some targets missing, and weights of all sizes.
inline Record random_record(const Layout& layout, const Scheme& scheme, std::size_t steps,
                            double step, Random& random) {
  Record record;
  for (std::size_t l = 0; l < steps; ++l) record.steps.push_back(step * random.uniform(0.5, 1.5));
  record.inputs.resize((steps * scheme.stages() + 1) * layout.inputs);
  for (double& x : record.inputs) x = random.normal();
  for (std::size_t cell = 0; cell < (steps + 1) * layout.outputs; ++cell) {
    record.targets.push_back(random.normal());
    record.weights.push_back(cell % 4 == 1 ? 0.0 : random.uniform());
  }
  return record;
}

/// Every parameter is away from its default.
inline Case random_case(const Layout& layout, const std::vector<std::size_t>& lengths,
                        std::uint64_t seed, const char* scheme = "4", double step = 0.1) {
  Case result{make_scheme(scheme), random_network(layout, {}, seed), {}};
  Random random(seed + 1);
  const double jitter = 0.3 / std::sqrt(static_cast<double>(layout.neurons));
  for (double& value : result.network.parameters) value += jitter * random.uniform(-1, 1);
  for (const std::size_t steps : lengths) {
    result.records.push_back(random_record(layout, result.scheme, steps, step, random));
    result.records.back().initial_state = result.records.size() % layout.initial_states;
  }
  return result;
}

struct Outcome {
  double loss = 0;
  std::vector<double> gradient;
  Cost cost;
};

inline Outcome differentiate(const Case& problem, const EvaluatorOptions& options = {},
                             MPI_Comm comm = PETSC_COMM_WORLD) {
  Evaluator evaluator(comm, problem.network.layout, problem.scheme, options);
  Outcome outcome{0, std::vector<double>(problem.network.parameters.size()), {}};
  outcome.loss = evaluator.gradient(problem.network, problem.records, outcome.gradient).fit;
  outcome.cost = evaluator.cost();
  return outcome;
}

/// |found - expected| / |expected|.
inline double distance(std::span<const double> found, std::span<const double> expected) {
  if (found.size() != expected.size()) return HUGE_VAL;
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    difference += (found[i] - expected[i]) * (found[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return std::sqrt(difference / size);
}

}  // namespace fovea::learning::cases
