// Levenberg-Marquardt with a second-order correction, known as geodesic acceleration. A step v
// leaves a curved valley, by what the residuals have of second order. The correction a solves the
// same equations for the residuals at the end of v, and so returns to the valley's floor:
//
//     (R'R + damping I) v = -R'r(p)        (R'R + damping I) a = -R'r(p + v) - damping v

#include <algorithm>
#include <functional>

#include "learning/training/damped_system.hpp"
#include "learning/training/optimizers.hpp"

namespace fovea::learning {
namespace {

constexpr double damping_after_success = 1.0 / 3;
constexpr double damping_after_failure = 2;
constexpr double least_damping = 1e-14;
constexpr int most_failures = 12;

struct TrialStep {
  Network network;
  Assessment assessment{.value = HUGE_VAL};
};

/// The better of p + v and p + v + a.
TrialStep corrected_step(Objective& objective, DampedSystem& system, const Network& network,
                         const std::vector<double>& gradient, double damping) {
  std::vector<double> step;
  if (!system.solve(gradient, damping, step)) return {};
  TrialStep plain{objective.moved(network, step)};
  std::vector<double> remainder(gradient.size());
  plain.assessment = objective.chord_gradient(network, plain.network, remainder);
  for (std::size_t i = 0; i < step.size(); ++i) remainder[i] += damping * step[i];
  if (!all_finite(remainder) || !system.solve(remainder, damping, step)) return plain;
  TrialStep corrected{objective.moved(plain.network, step)};
  corrected.assessment = objective.value(corrected.network);
  return corrected.assessment.value < plain.assessment.value ? corrected : plain;
}

}  // namespace

bool levenberg_marquardt(Objective& objective, Network& network, OptimizerState& state,
                         const Observer& observe) {
  const std::unique_ptr<DampedSystem> system = objective.method() == GradientMethod::adjoint
                                                   ? make_matrix_free_system(objective)
                                                   : make_direct_system(objective);
  std::vector<double> gradient(network.parameters.size());
  double& damping = state.rate_or_damping;
  while (true) {
    const Assessment here = system->linearize(network, gradient);
    if (!all_finite(gradient)) return false;
    TrialStep trial;
    double factor = damping_after_failure;
    for (int failures = 0;; ++failures) {
      if (failures == most_failures) return false;
      trial = corrected_step(objective, *system, network, gradient, damping);
      if (trial.assessment.value < here.value) break;
      factor *= damping_after_failure;
      damping *= factor;
    }
    damping = std::max(damping * damping_after_success, least_damping);
    network = std::move(trial.network);
    if (!observe(network, trial.assessment)) return true;
  }
}

}  // namespace fovea::learning
