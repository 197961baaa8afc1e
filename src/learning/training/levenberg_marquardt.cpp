#include <algorithm>

#include "learning/engine/neurons.hpp"
#include "learning/engine/product.hpp"
#include "learning/linear_algebra.hpp"
#include "learning/training/optimizers.hpp"

namespace fovea::learning {
namespace {

constexpr double damping_after_success = 1.0 / 3;
constexpr double damping_after_failure = 2;
constexpr double least_damping = 1e-14;
constexpr int most_failures = 12;

/// Eliminates one initial state from the system, whose last row is its right-hand side.
/// Leaves in `solved` what turns the shared step into that state's: for each of its neurons a
/// column, whose last entry is the constant part.
bool eliminate(ConstRows strip, const double* gradient, Extent size, double damping, Matrix& system,
               Matrix& solved) {
  const auto [neurons, shared] = size;
  Matrix own(neurons, neurons);
  Matrix border(neurons, shared + 1);
  solved = Matrix(shared + 1, neurons);
  for (std::size_t n = 0; n < neurons; ++n) {
    std::copy_n(strip[n] + shared, neurons, own[n]);
    own[n][n] += damping;
    *std::copy_n(strip[n], shared, border[n]) = gradient[n];
    for (std::size_t i = 0; i <= shared; ++i) solved[i][n] = -border[n][i];
  }
  if (!solve_positive(neurons, own.from(), shared + 1, solved.from())) return false;
  multiply_add({shared + 1, neurons, border.stride()}, as_left(solved.from()),
               as_right(border.from()), system.from());
  return true;
}

}  // namespace

// The initial states are eliminated one by one, so that the work grows only linearly with them.
bool damped_step(const Curvature& curvature, std::size_t neurons,
                 const std::vector<double>& gradient, double damping, std::vector<double>& step) {
  const std::size_t shared = curvature.shared_size;
  Matrix system(shared + 1, shared + 1);  // The last row is the gradient, and then the solution.
  for (std::size_t i = 0; i < shared; ++i) {
    std::copy_n(&curvature.shared[i * shared], shared, system[i]);
    system[i][i] += damping;
  }
  std::copy_n(gradient.data(), shared, system[shared]);
  std::vector<Matrix> solved((gradient.size() - shared) / neurons);
  for (std::size_t s = 0; s < solved.size(); ++s) {
    const ConstRows strip{&curvature.strips[s * neurons * (shared + neurons)], shared + neurons};
    if (!eliminate(strip, &gradient[shared + s * neurons], {neurons, shared}, damping, system,
                   solved[s])) {
      return false;
    }
  }
  if (!solve_positive(shared, system.from(), 1, system.from(shared))) return false;

  step.resize(gradient.size());
  for (std::size_t i = 0; i < shared; ++i) step[i] = -system[shared][i];
  for (std::size_t s = 0; s < solved.size(); ++s) {
    double* own = &step[shared + s * neurons];
    std::copy_n(solved[s][shared], neurons, own);
    for (std::size_t i = 0; i < shared; ++i) {
      for (std::size_t n = 0; n < neurons; ++n) own[n] += solved[s][i][n] * step[i];
    }
  }
  return true;
}

bool levenberg_marquardt(Objective& objective, Network& network, OptimizerState& state,
                         const Observer& observe) {
  std::vector<double> gradient(network.parameters.size());
  std::vector<double> step;
  Curvature curvature;
  while (true) {
    const Assessment here = objective.curvature(network, gradient, curvature);
    Network trial = network;
    Assessment there = here;
    double factor = damping_after_failure;
    for (int failures = 0;; ++failures) {
      if (failures == most_failures) return false;
      if (damped_step(curvature, network.layout.neurons, gradient, state.rate_or_damping, step)) {
        std::ranges::transform(network.parameters, step, trial.parameters.begin(), std::plus());
        there = objective.value(trial);
        if (there.value < here.value) break;
      }
      state.rate_or_damping *= factor;
      if (failures > 0) factor *= damping_after_failure;
    }
    state.rate_or_damping = std::max(state.rate_or_damping * damping_after_success, least_damping);
    network = std::move(trial);
    if (!observe(network, there)) return true;
  }
}

}  // namespace fovea::learning
