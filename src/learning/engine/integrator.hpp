#pragma once

#include <petscts.h>

#include <cstddef>

#include <vector>
#include "core/petsc_vector.hpp"
#include "learning/engine/runge_kutta.hpp"

namespace fovea::learning {

/// What a gradient method does at the points of a solve. It is the TS's trajectory.
class TrajectoryHooks {
 public:
  virtual ~TrajectoryHooks() = default;
  /// The state has reached `point`.
  virtual void store(std::size_t point) = 0;
  /// The costate has come back to `point`. Afterwards the step before it must be on the tape.
  virtual void recall(std::size_t /*point*/) {}
  /// Takes derivatives over the step that the state has just made.
  virtual void step_tangent(std::size_t /*step*/) {}
};

/// A PETSc TS over a flow, in a time that counts steps. Its default type works in the flow's own
/// memory; `-ts_type rk` gives PETSc's stock one, with a shell for the Jacobian, and the same
/// numbers.
class Integrator {
 public:
  /// Collective, as are the steps. Throws InputError for a `-ts_` option that cannot act.
  Integrator(MPI_Comm comm, Flow& flow, Reversible& reverse, const Scheme& scheme, std::size_t rows,
             std::size_t stride);

  [[nodiscard]] Rows state() { return kernel_.state(); }
  [[nodiscard]] Rows costate() { return kernel_.costate(); }

  /// TSSolve from point 0.
  void solve(std::size_t steps, TrajectoryHooks& hooks);
  /// TSAdjointSolve, from the end of the last solve back to point 0.
  void solve_adjoint();
  /// TSForwardStep, which the hooks of a solve may call after a step.
  void advance_tangent();

  /// Single steps, for a scheduler and for stretches that are run again.
  void advance(std::size_t step);
  /// The flow must still hold the stages of this step.
  void retreat(std::size_t step);

 private:
  struct Callbacks;

  void set_up_stock_type(MPI_Comm comm, PetscInt size);
  void set_clock(std::size_t point, double direction);

  Flow& flow_;
  Reversible& reverse_;
  TrajectoryHooks* hooks_ = nullptr;
  Scheme scheme_;
  RungeKutta kernel_;
  StageId now_{};
  Vector state_vector_;
  Vector costate_vector_;
  Vec costate_list_ = nullptr;  ///< PETSc keeps its address.
  Handle<Mat, MatDestroy> jacobian_;
  Handle<TS, TSDestroy> ts_;
};

/// A step of a small network takes no longer than PETSc needs to time it. So while this lives,
/// single steps are not timed, unless `-log_view` asks for them.
class UntimedSteps {
 public:
  UntimedSteps();
  ~UntimedSteps();
  UntimedSteps(const UntimedSteps&) = delete;
  UntimedSteps& operator=(const UntimedSteps&) = delete;

 private:
  std::vector<PetscLogEvent> events_;
};

}  // namespace fovea::learning
