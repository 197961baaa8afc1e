#pragma once

// One Runge-Kutta step and its exact reverse, for any system that offers its stages.
// Step lengths belong to the system, since each row of it may have its own.

#include <cstddef>
#include <vector>

#include <memory>
#include "fovea/learning/scheme.hpp"
#include "learning/engine/neurons.hpp"
#include "learning/engine/stage_solver.hpp"

namespace fovea::learning {

struct StageId {
  std::size_t step;
  std::size_t stage;
};

/// A trial, as the solver of an implicit stage makes many, must leave no trace.
enum class Pull { counted, trial };

/// A system whose stages can be differentiated, once they have been run.
class Reversible {
 public:
  virtual ~Reversible() = default;
  [[nodiscard]] virtual Extent extent() const = 0;
  /// out = (d increment / d state)' adjoint. The two may be the same memory.
  /// The system notes its parameters' share itself.
  virtual void pull(StageId id, ConstRows adjoint, Rows out, Pull kind) = 0;
};

/// A system that can be stepped.
class Flow {
 public:
  virtual ~Flow() = default;
  [[nodiscard]] virtual Extent extent() const = 0;
  /// Where the state of a stage must be put before `push`.
  [[nodiscard]] virtual Rows stage_state(StageId id) = 0;
  /// increment = h f(state of the stage).
  virtual void push(StageId id, Rows increment) = 0;
};

class RungeKutta {
 public:
  /// @param rows,stride The room that any system's rows need. An implicit scheme needs the same
  /// extent in every step.
  RungeKutta(MPI_Comm comm, const Scheme& scheme, std::size_t rows, std::size_t stride);
  RungeKutta(const RungeKutta&) = delete;
  RungeKutta& operator=(const RungeKutta&) = delete;

  [[nodiscard]] Rows state() { return state_.from(); }
  [[nodiscard]] Rows costate() { return costate_.from(); }

  void advance(Flow& flow, std::size_t step);
  /// Takes the costate from the end of a step to its start.
  void retreat(Reversible& system, std::size_t step);

 private:
  StageSolver& solver(Extent extent);

  MPI_Comm comm_;
  std::vector<double> diagonal_;
  std::unique_ptr<StageSolver> solver_;
  std::size_t stages_;
  std::size_t rows_;
  Matrix state_;
  Matrix costate_;
  Matrix slots_;  ///< Each stage's increment, or its pull, and then room for a trial.
  /// The sums that make each stage's argument, and last the step's result.
  std::vector<std::vector<Term>> forward_;
  std::vector<std::vector<Term>> backward_;
};

}  // namespace fovea::learning
