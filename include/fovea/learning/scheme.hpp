#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace fovea::learning {

/// An explicit Runge-Kutta scheme. Every gradient is exact for the scheme, not for the equation.
struct Scheme {
  std::string name;           ///< PETSc's, as `-ts_rk_type` takes it: "4", "1fe", "5dp", ...
  std::vector<double> alpha;  ///< Stages by stages, lower triangular.
  std::vector<double> beta;
  std::vector<double> theta;  ///< Where in the step each stage lies.

  [[nodiscard]] std::size_t stages() const { return beta.size(); }
};

/// The tableau that PETSc knows by `name`. Throws InputError if there is none.
[[nodiscard]] Scheme make_scheme(const std::string& name = "4");

/// The scheme that `-ts_rk_type` or `-ts_type euler` asks for, and classical RK4 without them.
[[nodiscard]] Scheme scheme_from_options();

}  // namespace fovea::learning
