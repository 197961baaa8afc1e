#pragma once

#include <petscts.h>

#include <optional>

#include "fovea/dynamics/stepper.hpp"

namespace fovea {

inline constexpr const char* fused_type = "fused";

/// What the user's `-ts_` options ask for.
struct StepperOptions {
  bool any_given = false;
  bool fused = true;
  bool limits_step = true;  ///< An adaptive type may not lengthen the step.
  std::optional<double> step{};
  PetscInt max_steps = PETSC_MAX_INT;
  double max_time = PETSC_MAX_REAL;
};

/// Sets a new TS from PETSc's options. Throws InputError, with the reason, for one that cannot act.
[[nodiscard]] StepperOptions apply_ts_options(TS ts, StepLimits limits);

}  // namespace fovea
