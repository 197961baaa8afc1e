#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace fovea {

/// A rank's rows of df/du. Columns count over all ranks' parts of u, in rank order; entries in the
/// same place add up.
struct Jacobian {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::int64_t> columns;
  std::vector<double> values;

  void add(std::int64_t column, double value) {
    columns.push_back(column);
    values.push_back(value);
  }
  void end_row() { offsets.push_back(std::ssize(columns)); }
};

/// The real neurons of a window, as the system du/dt = f(u). Operations may be collective.
template <class Real>
class BasicMotion {
 public:
  virtual ~BasicMotion() = default;
  /// This rank's part of u.
  [[nodiscard]] virtual std::span<Real> state() = 0;
  /// f at the present state.
  virtual void rate(double time, std::span<Real> out) = 0;
  /// One Euler step in place. A network overrides this to fuse it with its field kernel.
  virtual void step(double time, double duration);
  /// df/du at the present state, with the same entries for as long as the window stays. Without
  /// it, implicit steppers take finite differences of `rate`.
  [[nodiscard]] virtual std::optional<Jacobian> jacobian(double /*time*/) { return {}; }
};

using Motion = BasicMotion<float>;

/// What `-ts_max_steps` and `-ts_max_time` do.
enum class StepLimits {
  refused,  ///< The method needs every step that it asks for.
  obeyed,   ///< They count over all calls of `advance`, and the caller watches `is_at_limit`.
};

/// A PETSc TS, whose steps are numbered on from one `advance` to the next.
///
/// Its default type, `fused`, calls `BasicMotion::step`. Its Vec is then the motion's own state;
/// one in single precision is copied there only if a `-ts_` option might look at it. A stock type,
/// chosen with `-ts_type`, needs the motion's state for its stages, and so works on a copy.
class Stepper {
 public:
  /// Collective, as is destruction. Throws InputError for a `-ts_` option that could not act.
  explicit Stepper(MPI_Comm comm, StepLimits limits = StepLimits::refused);
  ~Stepper();
  Stepper(Stepper&&) noexcept;
  Stepper& operator=(Stepper&&) noexcept;

  /// Throws what the constructor would. Collective: call it before ranks go their own ways.
  static void check_options(MPI_Comm comm);

  /// Whether steps go through `BasicMotion::step`, rather than `rate`.
  [[nodiscard]] bool is_fused() const;
  /// The step that `advance` takes when asked for `step`: that of `-ts_dt`, if there is one.
  [[nodiscard]] double step_taken(double step) const;
  [[nodiscard]] bool is_at_limit() const;

  /// One TSSolve from time `start` to `start + steps * step_taken(step)`. An adaptive type may
  /// shorten the step but not lengthen it, unless `-ts_adapt_dt_max` says so. Collective.
  /// @return The time reached, which only a limit makes less.
  double advance(Motion& motion, double step, int steps = 1, double start = 0);
  double advance(BasicMotion<double>& motion, double step, int steps = 1, double start = 0);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fovea
