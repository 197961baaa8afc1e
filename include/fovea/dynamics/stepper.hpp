#pragma once

#include <mpi.h>

#include <memory>
#include <span>

namespace fovea {

/// The real neurons of a window, as the system du/dt = f(u). Operations may be collective.
class Motion {
 public:
  virtual ~Motion() = default;
  /// This rank's part of u.
  [[nodiscard]] virtual std::span<float> state() = 0;
  /// f at the present state.
  virtual void rate(double time, std::span<float> out) = 0;
  /// One Euler step in place. A network overrides this to fuse it with its field kernel.
  virtual void step(double time, double duration);
};

/// A PETSc TS. Its default type, `fused`, steps the network's own floats; any stock type, chosen
/// with `-ts_type`, works on a copy in a Vec.
class Stepper {
 public:
  /// Collective, as is destruction. Reads PETSc's options.
  explicit Stepper(MPI_Comm comm);
  ~Stepper();
  Stepper(Stepper&&) noexcept;
  Stepper& operator=(Stepper&&) noexcept;

  /// Moves from time `start` to `start + steps * step`. Collective.
  void advance(Motion& motion, double step, int steps = 1, double start = 0);

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace fovea
