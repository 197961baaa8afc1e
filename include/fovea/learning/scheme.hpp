#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace fovea::learning {

/// An explicit or diagonally implicit Runge-Kutta scheme whose first stage is the start of its
/// step. Every gradient is exact for the scheme, not for the equation.
struct Scheme {
  std::string name;           ///< PETSc's: "4", "1fe", "5dp", ..., "beuler" or "cn".
  std::vector<double> alpha;  ///< Stages by stages, lower triangular.
  std::vector<double> beta;
  std::vector<double> theta;  ///< Where in the step each stage lies.

  [[nodiscard]] std::size_t stages() const { return beta.size(); }
  [[nodiscard]] double diagonal(std::size_t stage) const { return alpha[stage * (stages() + 1)]; }
  [[nodiscard]] bool is_implicit() const { return diagonal(stages() - 1) != 0; }
};

/// The tableau that PETSc knows by `name`. Throws InputError if there is none.
[[nodiscard]] Scheme make_scheme(const std::string& name = "4");

/// The scheme that `-ts_rk_type` or `-ts_type` asks for, and `usual` without them.
[[nodiscard]] Scheme scheme_from_options(const std::string& usual = "4");

}  // namespace fovea::learning
