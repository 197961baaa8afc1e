#include "learning/engine/integrator.hpp"

#include <petsc/private/tsimpl.h>

#include <algorithm>
#include <array>
#include <string>

#include "fovea/core/error.hpp"

namespace fovea::learning {
namespace {

constexpr const char* fused_type = "fused-rk";
constexpr double end_of_time = 1e18;

Vector wrap_array(MPI_Comm comm, double* values, PetscInt size) {
  Vec raw = nullptr;
  check(VecCreateMPIWithArray(comm, 1, size, PETSC_DETERMINE, values, &raw));
  return Vector(raw);
}

}  // namespace

struct Integrator::Callbacks {
  static Integrator& owner(TS ts) {
    void* context = nullptr;
    check(TSGetApplicationContext(ts, &context));
    return *static_cast<Integrator*>(context);
  }

  static PetscErrorCode create_fused(TS ts) {
    ts->ops->step = [](TS stepper) {
      return guarded([&] {
        Integrator& self = owner(stepper);
        self.kernel_.advance(self.flow_, self.now_.step);
        stepper->ptime += stepper->time_step;
      });
    };
    ts->ops->adjointstep = [](TS stepper) {
      return guarded([&] {
        Integrator& self = owner(stepper);
        self.kernel_.retreat(self.flow_, self.now_.step);
      });
    };
    return guarded([] {});
  }

  /// The stock type calls this once for each stage, in order.
  static PetscErrorCode rate(TS ts, PetscReal /*time*/, Vec state, Vec rate, void* /*context*/) {
    return guarded([&] {
      Integrator& self = owner(ts);
      const WriteView out(rate);
      std::ranges::fill(out, 0.0);
      if (self.now_.stage == self.scheme_.stages()) return;  // One that only estimates errors.
      const ReadView in(state);
      const std::size_t stride = self.state().stride;
      combine(self.flow_.extent(), std::array{Term{1.0, {in.data(), stride}}},
              self.flow_.stage_state(self.now_));
      self.flow_.push(self.now_, {out.data(), stride});
      ++self.now_.stage;
    });
  }

  /// And this once for each stage, last first, with the adjoint divided by the stage's weight.
  static PetscErrorCode pull(Mat shell, Vec adjoint, Vec result) {
    return guarded([&] {
      Integrator* self = nullptr;
      check(MatShellGetContext(shell, static_cast<void*>(&self)));
      const double beta = self->scheme_.beta[--self->now_.stage];
      const double weight = beta != 0 ? beta : 1.0;
      check(VecAXPBY(result, weight, 0.0, adjoint));
      {
        const WriteView values(result);
        const Rows rows{values.data(), self->state().stride};
        self->flow_.pull(self->now_, rows, rows);
      }
      check(VecScale(result, 1 / weight));
    });
  }
};

Integrator::Integrator(MPI_Comm comm, Flow& flow, const Scheme& scheme, std::size_t rows,
                       std::size_t stride)
    : flow_(flow), scheme_(scheme), kernel_(scheme, rows, stride) {
  const auto size = static_cast<PetscInt>(rows * state().stride);
  state_vector_ = wrap_array(comm, state().data, size);
  costate_vector_ = wrap_array(comm, costate().data, size);
  costate_list_ = costate_vector_.get();

  TS ts = nullptr;
  check(TSRegister(fused_type, Callbacks::create_fused));
  check(TSCreate(comm, &ts));
  ts_.reset(ts);
  check(TSSetType(ts, fused_type));
  check(TSSetApplicationContext(ts, this));
  check(TSSetRHSFunction(ts, nullptr, Callbacks::rate, nullptr));
  check(TSSetSolution(ts, state_vector_.get()));
  check(TSSetCostGradients(ts, 1, &costate_list_, nullptr));
  check(TSSetFromOptions(ts));
  check(TSSetMaxTime(ts, end_of_time));
  check(TSSetExactFinalTime(ts, TS_EXACTFINALTIME_STEPOVER));

  TSType type = nullptr;
  check(TSGetType(ts, &type));
  const std::string name = type;
  if (name == TSRK || name == TSEULER) {
    set_up_stock_type(comm, size);
  } else if (name != fused_type) {
    throw InputError("-ts_type " + name + ": learning needs an explicit Runge-Kutta scheme; use " +
                     "-ts_type rk or euler, and `substeps` for a stiff network");
  }
  check(TSSetUp(ts));
  // The set-up insists on a TSTrajectory, but the flow keeps its own stages.
  check(TSSetSaveTrajectory(ts));
  check(TSAdjointSetUp(ts));
  check(TSRemoveTrajectory(ts));
}

void Integrator::set_up_stock_type(MPI_Comm comm, PetscInt size) {
  TS ts = ts_.get();
  check(TSSetType(ts, TSRK));  // PETSc's own Euler has no adjoint.
  check(TSRKSetType(ts, scheme_.name.c_str()));
  TSAdapt adapt = nullptr;
  check(TSGetAdapt(ts, &adapt));
  check(TSAdaptSetType(adapt, TSADAPTNONE));

  Mat shell = nullptr;
  check(MatCreateShell(comm, size, size, PETSC_DETERMINE, PETSC_DETERMINE, this, &shell));
  jacobian_.reset(shell);
  check(MatShellSetOperation(shell, MATOP_MULT_TRANSPOSE,
                             reinterpret_cast<void (*)()>(Callbacks::pull)));
  check(TSSetRHSJacobian(ts, shell, shell, TSComputeRHSJacobianConstant, nullptr));
  SNES solver = nullptr;
  check(TSGetSNES(ts, &solver));
  check(SNESSetLagJacobian(solver, -1));  // Saves a search of the options at every stage.
}

void Integrator::set_clock(std::size_t point, double direction) {
  check(TSSetStepNumber(ts_.get(), static_cast<PetscInt>(point)));
  check(TSSetTime(ts_.get(), static_cast<double>(point)));
  check(TSSetTimeStep(ts_.get(), direction));
}

void Integrator::advance(std::size_t step) {
  TS ts = ts_.get();
  now_ = {step, 0};
  set_clock(step, 1);
  if (ts->numbermonitors > 0) check(TSMonitor(ts, ts->steps, ts->ptime, state_vector_.get()));
  check(TSRestartStep(ts));  // No stage carries over: inputs may jump between steps.
  check(TSStep(ts));
}

void Integrator::retreat(std::size_t step) {
  now_ = {step, scheme_.stages()};
  set_clock(step + 1, -1);
  check(TSAdjointStep(ts_.get()));
}

}  // namespace fovea::learning
