#include "learning/engine/stage_solver.hpp"

#include <array>
#include <cmath>
#include <limits>

namespace fovea::learning {
namespace {

constexpr double wanted_residual = 1e-13;
constexpr double tolerated_residual = 1e-6;  // Rounding keeps a very stiff stage from the former.
constexpr double newton_step_tolerance = 1e-7;
constexpr PetscInt most_newton_steps = 50;
constexpr PetscInt gmres_restart = 100;

double length_of(Vec vector) {
  PetscReal length = 0;
  check(VecNorm(vector, NORM_2, &length));
  return length;
}

}  // namespace

StageSolver::StageSolver(MPI_Comm comm, Extent extent)
    : extent_(extent),
      start_(make_vector(comm, extent.rows * extent.width)),
      solution_(make_vector(comm, extent.rows * extent.width)),
      residual_(make_vector(comm, extent.rows * extent.width)) {
  SNES solver = nullptr;
  check(SNESCreate(comm, &solver));
  solver_.reset(solver);
  check(SNESSetFunction(solver, residual_.get(), residual, this));
  check(SNESSetUseMatrixFree(solver, PETSC_FALSE, PETSC_TRUE));
  check(SNESSetTolerances(solver, std::numeric_limits<double>::min(), wanted_residual,
                          wanted_residual, most_newton_steps, PETSC_MAX_INT));
  KSP krylov = nullptr;
  check(SNESGetKSP(solver, &krylov));
  check(KSPSetType(krylov, KSPGMRES));
  check(KSPGMRESSetRestart(krylov, gmres_restart));
  check(KSPSetTolerances(krylov, newton_step_tolerance, 0, PETSC_DEFAULT, PETSC_DEFAULT));
  check(SNESSetFromOptions(solver));
}

PetscErrorCode StageSolver::residual(SNES /*solver*/, Vec point, Vec result, void* context) {
  return guarded([&] {
    const auto& self = *static_cast<StageSolver*>(context);
    const std::size_t width = self.extent_.width;
    const ReadView x(point);
    const ReadView start(self.start_.get());
    combine(self.extent_,
            std::array{Term{1, {x.data(), width}}, Term{-1, {start.data(), width}},
                       Term{-self.factor_, (*self.map_)({x.data(), width})}},
            {WriteView(result).data(), width});
  });
}

void StageSolver::solve(double factor, const Map& map, Rows values) {
  factor_ = factor;
  map_ = &map;
  combine(extent_, std::array{Term{1, values}}, {WriteView(start_.get()).data(), extent_.width});
  const double start_length = length_of(start_.get());
  if (!std::isfinite(start_length)) return;
  check(VecCopy(start_.get(), solution_.get()));
  check(SNESSolve(solver_.get(), nullptr, solution_.get()));
  check(residual(solver_.get(), solution_.get(), residual_.get(), this));
  const bool solved = length_of(residual_.get()) <=
                      tolerated_residual * (start_length + length_of(solution_.get()));
  combine(extent_,
          std::array{Term{solved ? 1.0 : NAN, {ReadView(solution_.get()).data(), extent_.width}}},
          values);
}

}  // namespace fovea::learning
