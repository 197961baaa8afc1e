#pragma once

#include <memory>
#include <vector>

#include "learning/training/objective.hpp"

namespace fovea::learning {

/// The equations of a Levenberg-Marquardt step: (R'R + prior + damping I) step = -gradient.
/// Calls are collective, and give the same numbers on all ranks.
class DampedSystem {
 public:
  virtual ~DampedSystem() = default;
  /// Moves the system to `network`, which must stay as it is until the next call.
  virtual Assessment linearize(const Network& network, std::vector<double>& gradient) = 0;
  /// False if the matrix is not positive definite.
  [[nodiscard]] virtual bool solve(const std::vector<double>& gradient, double damping,
                                   std::vector<double>& step) = 0;
};

/// Forms R'R from sensitivities, and solves by Cholesky's method.
[[nodiscard]] std::unique_ptr<DampedSystem> make_direct_system(Objective& objective);
/// Takes a few steps of conjugate gradients, each with one tangent and one adjoint.
[[nodiscard]] std::unique_ptr<DampedSystem> make_matrix_free_system(Objective& objective);

/// The most steps that those take.
inline constexpr int most_conjugate_gradients = 15;

/// The direct solution, for a given curvature. Collective.
[[nodiscard]] bool damped_step(MPI_Comm comm, const Curvature& curvature, std::size_t neurons,
                               const std::vector<double>& gradient, double damping,
                               std::vector<double>& step);

}  // namespace fovea::learning
