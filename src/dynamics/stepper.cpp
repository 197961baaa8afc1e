#include "fovea/dynamics/stepper.hpp"

#include <petsc/private/tsimpl.h>
#include <petscdm.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "core/petsc_vector.hpp"
#include "dynamics/stepper_options.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/compact_matrix.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

/// A motion of either precision, as PETSc's callbacks see it.
class Stepped {
 public:
  virtual ~Stepped() = default;
  [[nodiscard]] virtual std::size_t size() = 0;
  [[nodiscard]] virtual double precision() const = 0;
  /// The state, if it is in PETSc's precision.
  [[nodiscard]] virtual double* scalars() = 0;
  virtual void read(Vec from) = 0;
  virtual void write(Vec into) = 0;
  virtual void step(double time, double duration) = 0;
  virtual void rate(double time, Vec out) = 0;
  [[nodiscard]] virtual std::optional<Jacobian> jacobian(double time) = 0;

  bool is_mirrored = false;  ///< Whether each fused step is copied to the TS's Vec.
};

template <class Real>
class SteppedMotion final : public Stepped {
 public:
  explicit SteppedMotion(BasicMotion<Real>& motion) : motion_(motion) {}
  std::size_t size() override { return motion_.state().size(); }
  [[nodiscard]] double precision() const override { return std::numeric_limits<Real>::epsilon(); }
  double* scalars() override {
    if constexpr (std::is_same_v<Real, double>) return motion_.state().data();
    return nullptr;
  }
  void read(Vec from) override { std::ranges::copy(ReadView(from), motion_.state().begin()); }
  void write(Vec into) override { std::ranges::copy(motion_.state(), WriteView(into).begin()); }
  void step(double time, double duration) override { motion_.step(time, duration); }
  void rate(double time, Vec out) override {
    slope_.resize(size());
    motion_.rate(time, slope_);
    std::ranges::copy(slope_, WriteView(out).begin());
  }
  std::optional<Jacobian> jacobian(double time) override { return motion_.jacobian(time); }

 private:
  BasicMotion<Real>& motion_;
  std::vector<Real> slope_;
};

Stepped& motion_of(TS ts) {
  void* motion = nullptr;
  check(TSGetApplicationContext(ts, static_cast<void*>(&motion)));
  return *static_cast<Stepped*>(motion);
}

PetscErrorCode fused_step(TS ts) {
  return guarded([&] {
    motion_of(ts).step(ts->ptime, ts->time_step);
    ts->ptime += ts->time_step;
    if (motion_of(ts).is_mirrored) motion_of(ts).write(ts->vec_sol);
    check(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(ts->vec_sol)));
  });
}

/// Later PETSc releases copy the state before each step, in case it is rejected. A fused step never
/// is, and its Vec may have no array. Copying a Vec onto itself does nothing.
void keep_no_rollback_state(auto* ts) {
  if constexpr (requires { ts->vec_sol0; }) {
    check(VecDestroy(&ts->vec_sol0));
    check(PetscObjectReference(reinterpret_cast<PetscObject>(ts->vec_sol)));
    ts->vec_sol0 = ts->vec_sol;
  }
}

PetscErrorCode create_fused(TS ts) {
  ts->ops->step = fused_step;
  return guarded([] {});
}

PetscErrorCode rate_of_vector(TS ts, PetscReal time, Vec state, Vec rate, void* /*context*/) {
  return guarded([&] {
    motion_of(ts).read(state);
    motion_of(ts).rate(time, rate);
  });
}

// Implicit types get F = u' - f(u) = 0, since rosw and arkimex treat a right-hand side explicitly.
PetscErrorCode residual_of_vector(TS ts, PetscReal time, Vec state, Vec slope, Vec residual,
                                  void* /*context*/) {
  return guarded([&] {
    check(rate_of_vector(ts, time, state, residual, nullptr));
    check(VecAYPX(residual, -1, slope));
  });
}

/// shift I - df/du
PetscErrorCode jacobian_of_residual(TS ts, PetscReal time, Vec state, Vec /*slope*/,
                                    PetscReal shift, Mat /*operator*/, Mat matrix,
                                    void* /*context*/) {
  return guarded([&] {
    motion_of(ts).read(state);
    const Jacobian rows = motion_of(ts).jacobian(time).value_or(Jacobian{});
    const std::vector<PetscInt> columns(rows.columns.begin(), rows.columns.end());
    PetscInt row = 0;
    check(VecGetOwnershipRange(state, &row, nullptr));
    check(MatZeroEntries(matrix));
    for (std::size_t k = 0; k + 1 < rows.offsets.size(); ++k, ++row) {
      const auto first = rows.offsets[k];
      const auto count = static_cast<PetscInt>(rows.offsets[k + 1] - first);
      check(MatSetValues(matrix, 1, &row, count, columns.data() + first, rows.values.data() + first,
                         ADD_VALUES));
      check(MatSetValue(matrix, row, row, -shift, ADD_VALUES));
    }
    check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    check(MatScale(matrix, -1));
  });
}

Matrix matrix_with_room_for(MPI_Comm comm, const Jacobian& rows) {
  const auto owned = static_cast<PetscInt>(rows.offsets.size() - 1);
  const PetscInt total = all_sum(comm, owned);
  std::vector<PetscInt> near;
  std::vector<PetscInt> far;
  for (PetscInt k = 0; k < owned; ++k) {
    const auto count = static_cast<PetscInt>(rows.offsets[k + 1] - rows.offsets[k]);
    near.push_back(std::min(count + 1, owned));
    far.push_back(std::min(count, total - owned));
  }
  Mat raw = nullptr;
  check(MatCreateAIJ(comm, owned, owned, total, total, 0, near.data(), 0, far.data(), &raw));
  return Matrix(raw);
}

}  // namespace

template <class Real>
void BasicMotion<Real>::step(double time, double duration) {
  const std::span<Real> u = state();
  std::vector<Real> slope(u.size());
  rate(time, slope);
  for (std::size_t k = 0; k < u.size(); ++k) u[k] += static_cast<Real>(duration) * slope[k];
}

template class BasicMotion<float>;
template class BasicMotion<double>;

struct Stepper::Parts {
  MPI_Comm comm = MPI_COMM_NULL;
  Handle<TS, TSDestroy> ts;
  StepperOptions options;
  Vector solution;
  std::vector<double> copy;  ///< Of the state, unless the Vec borrows the motion's own.
  std::size_t size = 0;

  [[nodiscard]] bool is_implicit() const { return ts->usessnes == PETSC_TRUE; }

  /// A TS and its DM keep work vectors of the old size, which must go first.
  void resize(std::size_t owned) {
    DM layout = nullptr;
    check(TSReset(ts.get()));
    check(TSGetDM(ts.get(), &layout));
    check(DMClearGlobalVectors(layout));
    size = owned;
    Vec raw = nullptr;
    check(VecCreateMPIWithArray(comm, 1, static_cast<PetscInt>(size), PETSC_DECIDE, nullptr, &raw));
    solution.reset(raw);
    check(TSSetSolution(ts.get(), raw));
    if (options.fused) keep_no_rollback_state(ts.get());
  }

  void supply_jacobian(Stepped& motion, double time) const {
    const auto rows = motion.jacobian(time);
    if (!rows) return take_differences(motion);
    const Matrix matrix = matrix_with_room_for(comm, *rows);
    check(TSSetIJacobian(ts.get(), matrix.get(), matrix.get(), jacobian_of_residual, nullptr));
  }

  void take_differences(const Stepped& motion) const {
    SNES solver = nullptr;
    KSP linear_solver = nullptr;
    PC preconditioner = nullptr;
    Mat differences = nullptr;
    check(TSSetUp(ts.get()));
    check(TSGetSNES(ts.get(), &solver));
    check(MatCreateSNESMF(solver, &differences));
    const Matrix owner(differences);
    check(SNESGetKSP(solver, &linear_solver));
    check(KSPGetPC(linear_solver, &preconditioner));
    check(PCSetType(preconditioner, PCNONE));
    check(MatMFFDSetFunctionError(differences, std::sqrt(motion.precision())));
    check(SNESSetJacobian(solver, differences, differences, MatMFFDComputeJacobian, nullptr));
    const double noise = 10 * motion.precision();
    check(SNESSetTolerances(solver, noise, std::sqrt(noise), std::sqrt(noise), PETSC_DEFAULT,
                            PETSC_DEFAULT));
  }

  double advance(Stepped& motion, double step, int steps, double start) {
    // A Jacobian's entries change with the window, even if its size does not.
    if (!solution || is_implicit() || any_rank(comm, motion.size() != size)) resize(motion.size());
    const bool borrows = options.fused && (motion.scalars() != nullptr || !options.any_given);
    motion.is_mirrored = !borrows;
    copy.resize(borrows ? 0 : size);
    check(VecPlaceArray(solution.get(), borrows ? motion.scalars() : copy.data()));
    if (!borrows) motion.write(solution.get());
    check(TSSetApplicationContext(ts.get(), &motion));
    check(TSSetTime(ts.get(), start));
    check(TSSetTimeStep(ts.get(), step));
    // Fused steps are counted, so that no rounding of the time adds or shortens one.
    const std::int64_t last_step =
        options.fused ? std::int64_t{ts->steps} + steps : std::int64_t{PETSC_MAX_INT};
    const double end = options.fused ? options.max_time : start + steps * step;
    check(TSSetMaxSteps(ts.get(), std::min<std::int64_t>(last_step, options.max_steps)));
    check(TSSetMaxTime(ts.get(), std::min(end, options.max_time)));
    if (!options.fused) prepare_stock_type(motion, step, start);
    check(TSSolve(ts.get(), nullptr));
    if (!options.fused) motion.read(solution.get());
    check(VecResetArray(solution.get()));
    if (options.max_steps == PETSC_MAX_INT && ts->steps > PETSC_MAX_INT / 2) ts->steps = 0;
    return ts->ptime;
  }

  void prepare_stock_type(Stepped& motion, double step, double start) const {
    check(TSRestartStep(ts.get()));
    if (is_implicit()) supply_jacobian(motion, start);
    if (!options.limits_step) return;
    // Near its limit of stability an adaptive step leaves noise, and the network never rests.
    TSAdapt adapt = nullptr;
    check(TSGetAdapt(ts.get(), &adapt));
    check(TSAdaptSetStepLimits(adapt, 0, step));
  }
};

Stepper::Stepper(MPI_Comm comm, StepLimits limits) : parts_(std::make_unique<Parts>()) {
  check(TSRegister(fused_type, create_fused));
  TS raw = nullptr;
  check(TSCreate(comm, &raw));
  parts_->comm = comm;
  parts_->ts.reset(raw);
  check(TSSetType(raw, fused_type));
  parts_->options = apply_ts_options(raw, limits);
  check(parts_->is_implicit() ? TSSetIFunction(raw, nullptr, residual_of_vector, nullptr)
                              : TSSetRHSFunction(raw, nullptr, rate_of_vector, nullptr));
}

Stepper::~Stepper() = default;
Stepper::Stepper(Stepper&&) noexcept = default;
Stepper& Stepper::operator=(Stepper&&) noexcept = default;

void Stepper::check_options(MPI_Comm comm) { const Stepper trial(comm); }

bool Stepper::is_fused() const { return parts_->options.fused; }

double Stepper::step_taken(double step) const { return parts_->options.step.value_or(step); }

bool Stepper::is_at_limit() const {
  const StepperOptions& options = parts_->options;
  return parts_->ts->steps >= options.max_steps || parts_->ts->ptime >= options.max_time;
}

double Stepper::advance(Motion& motion, double step, int steps, double start) {
  SteppedMotion stepped(motion);
  return parts_->advance(stepped, step_taken(step), steps, start);
}

double Stepper::advance(BasicMotion<double>& motion, double step, int steps, double start) {
  SteppedMotion stepped(motion);
  return parts_->advance(stepped, step_taken(step), steps, start);
}

}  // namespace fovea
