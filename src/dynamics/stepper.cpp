#include "fovea/dynamics/stepper.hpp"

#include <petsc/private/tsimpl.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/graph_matrix.hpp"
#include "fovea/core/petsc_vector.hpp"

namespace fovea {
namespace {

constexpr const char* fused_type = "fused";

/// A motion of either precision, as PETSc's callbacks see it.
class Stepped {
 public:
  virtual ~Stepped() = default;
  [[nodiscard]] virtual std::size_t size() = 0;
  [[nodiscard]] virtual double precision() const = 0;
  virtual void read(Vec from) = 0;
  virtual void write(Vec into) = 0;
  virtual void step(double time, double duration) = 0;
  virtual void rate(double time, Vec out) = 0;
  [[nodiscard]] virtual std::optional<Jacobian> jacobian(double time) = 0;
};

template <class Real>
class SteppedMotion final : public Stepped {
 public:
  explicit SteppedMotion(BasicMotion<Real>& motion) : motion_(motion) {}
  std::size_t size() override { return motion_.state().size(); }
  [[nodiscard]] double precision() const override { return std::numeric_limits<Real>::epsilon(); }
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
  });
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

PetscErrorCode jacobian_of_vector(TS ts, PetscReal time, Vec state, Mat /*operator*/, Mat matrix,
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
    }
    check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
  });
}

Matrix matrix_with_room_for(MPI_Comm comm, const Jacobian& rows) {
  const auto owned = static_cast<PetscInt>(rows.offsets.size() - 1);
  const PetscInt total = all_sum(comm, owned);
  std::vector<PetscInt> near;
  std::vector<PetscInt> far;
  for (PetscInt k = 0; k < owned; ++k) {
    const auto count = static_cast<PetscInt>(rows.offsets[k + 1] - rows.offsets[k]);
    near.push_back(std::min(count, owned));
    far.push_back(std::min(count, total - owned));
  }
  Mat raw = nullptr;
  check(MatCreateAIJ(comm, owned, owned, total, total, 0, near.data(), 0, far.data(), &raw));
  return Matrix(raw);
}

bool has_petsc_option(const char* name) {
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsHasName(nullptr, nullptr, name, &given));
  return given == PETSC_TRUE;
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
  Vector solution;
  std::size_t size = 0;
  bool fused = true;
  bool limits_step = true;
  std::optional<double> given_step;

  [[nodiscard]] bool is_implicit() const { return ts->usessnes == PETSC_TRUE; }

  /// A TS cannot change the size of its vector, so this makes a new one.
  void rebuild(std::size_t owned) {
    TS raw = nullptr;
    check(TSCreate(comm, &raw));
    ts.reset(raw);
    size = owned;
    solution = make_vector(comm, size);
    check(TSSetType(raw, fused_type));
    check(TSSetSolution(raw, solution.get()));
    check(TSSetRHSFunction(raw, nullptr, rate_of_vector, nullptr));
    check(TSSetExactFinalTime(raw, TS_EXACTFINALTIME_MATCHSTEP));
    check(TSSetMaxSNESFailures(raw, std::numeric_limits<std::int16_t>::max()));
    check(TSSetFromOptions(raw));
    PetscBool is_fused = PETSC_FALSE;
    check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(raw), fused_type, &is_fused));
    fused = is_fused == PETSC_TRUE;
  }

  void supply_jacobian(Stepped& motion, double time) const {
    const auto rows = motion.jacobian(time);
    if (!rows) return take_differences(motion);
    const Matrix matrix = matrix_with_room_for(comm, *rows);
    check(TSSetRHSJacobian(ts.get(), matrix.get(), matrix.get(), jacobian_of_vector, nullptr));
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

  void advance(Stepped& motion, double step, int steps, double start) {
    // A Jacobian's entries change with the window, even if its size does not.
    if (!fused && (is_implicit() || any_rank(comm, motion.size() != size))) rebuild(motion.size());
    check(TSSetApplicationContext(ts.get(), &motion));
    check(TSSetTime(ts.get(), start));
    check(TSSetTimeStep(ts.get(), step));
    check(TSSetStepNumber(ts.get(), 0));
    check(TSSetMaxTime(ts.get(), start + (fused ? steps + 1 : steps) * step));
    if (!fused) return solve_on_vector(motion, step, start);
    for (int k = 0; k < steps; ++k) check(TSStep(ts.get()));
  }

  void solve_on_vector(Stepped& motion, double step, double start) const {
    motion.write(solution.get());
    if (is_implicit()) {
      supply_jacobian(motion, start);
    } else if (limits_step) {
      // At its limit of stability an adaptive step leaves noise, and the network never rests.
      TSAdapt adapt = nullptr;
      check(TSGetAdapt(ts.get(), &adapt));
      check(TSAdaptSetStepLimits(adapt, 0, step));
    }
    check(TSSolve(ts.get(), solution.get()));
    motion.read(solution.get());
  }
};

Stepper::Stepper(MPI_Comm comm) : parts_(std::make_unique<Parts>()) {
  check(TSRegister(fused_type, create_fused));
  parts_->comm = comm;
  try {
    parts_->rebuild(0);
  } catch (const PetscFailure& failure) {
    throw InputError(std::string("PETSc refuses a -ts option: ") + failure.what());
  }
  parts_->limits_step = !has_petsc_option("-ts_adapt_dt_max");
  if (has_petsc_option("-ts_dt")) {
    if (!(parts_->ts->time_step > 0)) throw InputError("-ts_dt must be positive");
    parts_->given_step = parts_->ts->time_step;
  }
}

Stepper::~Stepper() = default;
Stepper::Stepper(Stepper&&) noexcept = default;
Stepper& Stepper::operator=(Stepper&&) noexcept = default;

bool Stepper::is_fused() const { return parts_->fused; }

double Stepper::step_taken(double step) const { return parts_->given_step.value_or(step); }

void Stepper::advance(Motion& motion, double step, int steps, double start) {
  SteppedMotion stepped(motion);
  parts_->advance(stepped, step_taken(step), steps, start);
}

void Stepper::advance(BasicMotion<double>& motion, double step, int steps, double start) {
  SteppedMotion stepped(motion);
  parts_->advance(stepped, step_taken(step), steps, start);
}

}  // namespace fovea
