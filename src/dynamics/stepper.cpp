#include "fovea/dynamics/stepper.hpp"

#include <petsc/private/tsimpl.h>

#include <algorithm>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/petsc_vector.hpp"

namespace fovea {
namespace {

constexpr const char* fused_type = "fused";

Motion& motion_of(TS ts) {
  void* motion = nullptr;
  check(TSGetApplicationContext(ts, &motion));
  return *static_cast<Motion*>(motion);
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

/// The right-hand side for stock types, which hold doubles.
PetscErrorCode rate_of_vector(TS ts, PetscReal time, Vec state, Vec rate, void* scratch) {
  return guarded([&] {
    Motion& motion = motion_of(ts);
    auto& floats = *static_cast<std::vector<float>*>(scratch);
    std::ranges::copy(ReadView(state), motion.state().begin());
    floats.resize(motion.state().size());
    motion.rate(time, floats);
    std::ranges::copy(floats, WriteView(rate).begin());
  });
}

}  // namespace

void Motion::step(double time, double duration) {
  const std::span<float> u = state();
  std::vector<float> slope(u.size());
  rate(time, slope);
  for (std::size_t k = 0; k < u.size(); ++k) u[k] += static_cast<float>(duration) * slope[k];
}

struct Stepper::Parts {
  MPI_Comm comm = MPI_COMM_NULL;
  Handle<TS, TSDestroy> ts;
  Vector solution;
  std::size_t size = 0;
  bool fused = true;
  std::vector<float> scratch;

  /// A TS cannot change the size of its vector, so this makes a new one.
  void rebuild(std::size_t owned) {
    TS raw = nullptr;
    check(TSCreate(comm, &raw));
    ts.reset(raw);
    solution = make_vector(comm, size = owned);
    check(TSSetType(raw, fused_type));
    check(TSSetSolution(raw, solution.get()));
    check(TSSetRHSFunction(raw, nullptr, rate_of_vector, &scratch));
    check(TSSetExactFinalTime(raw, TS_EXACTFINALTIME_MATCHSTEP));
    check(TSSetFromOptions(raw));
    PetscBool is_fused = PETSC_FALSE;
    check(PetscObjectTypeCompare(reinterpret_cast<PetscObject>(raw), fused_type, &is_fused));
    fused = is_fused == PETSC_TRUE;
  }

  void solve_on_vector(std::span<float> state, double end) const {
    std::ranges::copy(state, WriteView(solution.get()).begin());
    check(TSSetStepNumber(ts.get(), 0));
    check(TSSetMaxTime(ts.get(), end));
    check(TSSolve(ts.get(), solution.get()));
    std::ranges::copy(ReadView(solution.get()), state.begin());
  }
};

Stepper::Stepper(MPI_Comm comm) : parts_(std::make_unique<Parts>()) {
  check(TSRegister(fused_type, create_fused));
  parts_->comm = comm;
  parts_->rebuild(0);
}

Stepper::~Stepper() = default;
Stepper::Stepper(Stepper&&) noexcept = default;
Stepper& Stepper::operator=(Stepper&&) noexcept = default;

void Stepper::advance(Motion& motion, double step, int steps, double start) {
  Parts& parts = *parts_;
  if (!parts.fused && any_rank(parts.comm, motion.state().size() != parts.size)) {
    parts.rebuild(motion.state().size());
  }
  TS ts = parts.ts.get();
  check(TSSetApplicationContext(ts, &motion));
  check(TSSetTime(ts, start));
  check(TSSetTimeStep(ts, step));
  if (!parts.fused) return parts.solve_on_vector(motion.state(), start + steps * step);
  check(TSSetMaxTime(ts, start + (steps + 1) * step));
  for (int k = 0; k < steps; ++k) check(TSStep(ts));
}

}  // namespace fovea
