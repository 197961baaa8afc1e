#pragma once

#include <petscsnes.h>

#include <functional>

#include "core/petsc_vector.hpp"
#include "learning/engine/neurons.hpp"

namespace fovea::learning {

/// Solves the equation of an implicit stage, x = x0 + a F(x), by PETSc's Jacobian-free
/// Newton-Krylov method. It takes `-snes_` and `-ksp_` options.
class StageSolver {
 public:
  /// Given x, returns where it has put F(x).
  using Map = std::function<ConstRows(ConstRows)>;

  /// Collective, as is `solve`.
  StageSolver(MPI_Comm comm, Extent extent);
  StageSolver(const StageSolver&) = delete;
  StageSolver& operator=(const StageSolver&) = delete;

  /// Replaces x0 in `values` with x, or with NaN if there is none to be found.
  void solve(double factor, const Map& map, Rows values);

 private:
  static PetscErrorCode residual(SNES solver, Vec point, Vec result, void* context);

  Extent extent_;
  double factor_ = 0;
  const Map* map_ = nullptr;
  Vector start_;
  Vector solution_;
  Vector residual_;
  Handle<SNES, SNESDestroy> solver_;
};

}  // namespace fovea::learning
