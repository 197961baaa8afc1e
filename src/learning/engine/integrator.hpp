#pragma once

#include <petscts.h>

#include <cstddef>

#include "fovea/core/petsc_vector.hpp"
#include "learning/engine/runge_kutta.hpp"

namespace fovea::learning {

/// A PETSc TS that takes a flow forward by TSStep and back by TSAdjointStep, in a time that counts
/// steps. Its default type works in the flow's own memory; `-ts_type rk` gives PETSc's stock one,
/// with a shell for the Jacobian, and the same numbers.
class Integrator {
 public:
  /// Collective, as are the steps. Throws InputError for a `-ts_type` that is not explicit.
  Integrator(MPI_Comm comm, Flow& flow, const Scheme& scheme, std::size_t rows, std::size_t stride);

  [[nodiscard]] Rows state() { return kernel_.state(); }
  [[nodiscard]] Rows costate() { return kernel_.costate(); }

  void advance(std::size_t step);
  /// The flow must still hold the stages of this step.
  void retreat(std::size_t step);

 private:
  struct Callbacks;

  void set_up_stock_type(MPI_Comm comm, PetscInt size);
  void set_clock(std::size_t point, double direction);

  Flow& flow_;
  Scheme scheme_;
  RungeKutta kernel_;
  StageId now_{};
  Vector state_vector_;
  Vector costate_vector_;
  Vec costate_list_ = nullptr;  ///< PETSc keeps its address.
  Handle<Mat, MatDestroy> jacobian_;
  Handle<TS, TSDestroy> ts_;
};

}  // namespace fovea::learning
