#include "learning/engine/integrator.hpp"

#include <petsc/private/tsimpl.h>

#include <algorithm>
#include <array>
#include <string>

#include "fovea/core/error.hpp"

namespace fovea::learning {
namespace {

constexpr const char* fused_type = "fused-rk";
constexpr const char* tape_type = "tape";
constexpr double end_of_time = 1e18;

Vector wrap_array(MPI_Comm comm, double* values, PetscInt size) {
  Vec raw = nullptr;
  check(VecCreateMPIWithArray(comm, 1, size, PETSC_DETERMINE, values, &raw));
  return Vector(raw);
}

bool is_option_given(const char* name) {
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsHasName(nullptr, nullptr, name, &given));
  return given == PETSC_TRUE;
}

void refuse_idle_options() {
  for (const char* name : {"-ts_dt", "-ts_time_step", "-ts_init_time", "-ts_max_time",
                           "-ts_max_steps", "-ts_adapt_type", "-ts_rtol", "-ts_atol"}) {
    if (!is_option_given(name)) continue;
    throw InputError(std::string(name) +
                     " cannot act: the steps follow the rows of the series; use `substeps`");
  }
  if (is_option_given("-ts_trajectory_type")) {
    throw InputError(
        "-ts_trajectory_type cannot act: the adjoint needs the network's own tape; use "
        "`memory_budget`");
  }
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
        self.kernel_.retreat(self.reverse_, self.now_.step);
      });
    };
    return guarded([] {});
  }

  static PetscErrorCode create_tape(TSTrajectory tape, TS /*ts*/) {
    tape->ops->set = [](TSTrajectory /*tape*/, TS ts, PetscInt point, PetscReal /*time*/,
                        Vec /*state*/) {
      return guarded([&] {
        Integrator& self = owner(ts);
        self.hooks_->store(point);
        self.now_ = {static_cast<std::size_t>(point), 0};
        ts->steprestart = PETSC_TRUE;  // No stage carries over: inputs may jump between steps.
      });
    };
    tape->ops->get = [](TSTrajectory /*tape*/, TS ts, PetscInt point, PetscReal* /*time*/) {
      return guarded([&] {
        Integrator& self = owner(ts);
        const TSConvergedReason reason = ts->reason;
        self.hooks_->recall(point);  // It may take steps of its own.
        ts->reason = reason;
        self.now_ = {static_cast<std::size_t>(point) - 1, self.scheme_.stages()};
        self.set_clock(point, -1);
      });
    };
    return guarded([] {});
  }

  static PetscErrorCode step_tangent(TS ts) {
    return guarded([&] {
      Integrator& self = owner(ts);
      self.hooks_->step_tangent(self.now_.step);
    });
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
        self->reverse_.pull(self->now_, rows, rows, Pull::counted);
      }
      check(VecScale(result, 1 / weight));
    });
  }
};

Integrator::Integrator(MPI_Comm comm, Flow& flow, Reversible& reverse, const Scheme& scheme,
                       std::size_t rows, std::size_t stride)
    : flow_(flow), reverse_(reverse), scheme_(scheme), kernel_(comm, scheme, rows, stride) {
  refuse_idle_options();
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
  if (scheme.is_implicit() && name == scheme.name) {
    check(TSSetType(ts, fused_type));  // PETSc's adjoint of it would hide the stages from the tape.
  } else if (!scheme.is_implicit() && (name == TSRK || name == TSEULER)) {
    set_up_stock_type(comm, size);
  } else if (name != fused_type) {
    throw InputError("-ts_type " + name + " cannot act on a network whose scheme is " +
                     scheme.name + "; use rk, euler, beuler or cn");
  }
  ts->ops->forwardstep = Callbacks::step_tangent;

  TSTrajectory tape = nullptr;
  check(TSSetSaveTrajectory(ts));
  check(TSGetTrajectory(ts, &tape));
  check(TSTrajectoryRegister(tape_type, Callbacks::create_tape));
  check(TSTrajectorySetType(tape, ts, tape_type));
  check(TSTrajectorySetFromOptions(tape, ts));
  check(TSTrajectorySetUseHistory(tape, PETSC_FALSE));
  check(TSSetUp(ts));
  check(TSAdjointSetUp(ts));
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
  ts_->steps = static_cast<PetscInt>(point);
  ts_->ptime = static_cast<double>(point);
  ts_->time_step = direction;
}

void Integrator::solve(std::size_t steps, TrajectoryHooks& hooks) {
  hooks_ = &hooks;
  set_clock(0, 1);
  check(TSSetMaxSteps(ts_.get(), static_cast<PetscInt>(steps)));
  check(TSSolve(ts_.get(), nullptr));
}

void Integrator::solve_adjoint() { check(TSAdjointSolve(ts_.get())); }

void Integrator::advance_tangent() { check(TSForwardStep(ts_.get())); }

void Integrator::advance(std::size_t step) {
  TS ts = ts_.get();
  now_ = {step, 0};
  set_clock(step, 1);
  if (ts->numbermonitors > 0) check(TSMonitor(ts, ts->steps, ts->ptime, state_vector_.get()));
  check(TSRestartStep(ts));
  check(TSStep(ts));
}

void Integrator::retreat(std::size_t step) {
  now_ = {step, scheme_.stages()};
  set_clock(step + 1, -1);
  check(TSAdjointStep(ts_.get()));
}

UntimedSteps::UntimedSteps() {
  if (is_option_given("-log_view")) return;
  check(TSInitializePackage());
  events_ = {TS_Step, TS_AdjointStep, TS_ForwardStep, TSTrajectory_Set, TSTrajectory_Get};
  for (const PetscLogEvent event : events_) check(PetscLogEventDeactivate(event));
}

UntimedSteps::~UntimedSteps() {
  for (const PetscLogEvent event : events_) static_cast<void>(PetscLogEventActivate(event));
}

}  // namespace fovea::learning
