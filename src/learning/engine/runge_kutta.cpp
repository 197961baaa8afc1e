#include "learning/engine/runge_kutta.hpp"
#include <array>

namespace fovea::learning {

RungeKutta::RungeKutta(MPI_Comm comm, const Scheme& scheme, std::size_t rows, std::size_t stride)
    : comm_(comm),
      stages_(scheme.stages()),
      rows_(rows),
      state_(rows, stride),
      costate_(rows, stride),
      slots_((stages_ + (scheme.is_implicit() ? 1 : 0)) * rows, stride),
      forward_(stages_ + 1, {{1.0, state()}}),
      backward_(stages_ + 1) {
  const auto add = [this](std::vector<Term>& sum, double factor, std::size_t stage) {
    if (factor != 0) sum.push_back({factor, slots_.from(stage * rows_)});
  };
  backward_.back().push_back({1.0, costate()});
  for (std::size_t i = 0; i < stages_; ++i) {
    diagonal_.push_back(scheme.diagonal(i));
    backward_[i].push_back({scheme.beta[i], costate()});
    for (std::size_t j = 0; j < i; ++j) add(forward_[i], scheme.alpha[i * stages_ + j], j);
    for (std::size_t j = stages_ - 1; j > i; --j)
      add(backward_[i], scheme.alpha[j * stages_ + i], j);
    add(forward_.back(), scheme.beta[i], i);
    add(backward_.back(), 1.0, stages_ - 1 - i);
  }
}

StageSolver& RungeKutta::solver(Extent extent) {
  if (!solver_) solver_ = std::make_unique<StageSolver>(comm_, extent);
  return *solver_;
}

// U_i = u + sum_j alpha_ij k_j and k_i = h f(U_i), then u += sum_i beta_i k_i.
void RungeKutta::advance(Flow& flow, std::size_t step) {
  const Extent extent = flow.extent();
  for (std::size_t i = 0; i < stages_; ++i) {
    const Rows stage = flow.stage_state({step, i});
    const Rows increment = slots_.from(i * rows_);
    combine(extent, forward_[i], stage);
    if (diagonal_[i] != 0) {
      const auto increment_at = [&](ConstRows state) {
        combine(extent, std::array{Term{1, state}}, stage);
        flow.push({step, i}, increment);
        return increment;
      };
      solver(extent).solve(diagonal_[i], increment_at, stage);
    }
    flow.push({step, i}, increment);
  }
  combine(extent, forward_.back(), state());
}

// With J_i = dk_i/dU_i: mu_i = beta_i lambda + sum_j alpha_ji J_j' mu_j, then lambda += sum_i J_i'
// mu_i.
void RungeKutta::retreat(Reversible& system, std::size_t step) {
  const Extent extent = system.extent();
  for (std::size_t i = stages_; i-- > 0;) {
    const Rows slot = slots_.from(i * rows_);
    combine(extent, backward_[i], slot);
    if (diagonal_[i] != 0) {
      const auto pull_of = [&](ConstRows adjoint) {
        const Rows out = slots_.from(stages_ * rows_);
        system.pull({step, i}, adjoint, out, Pull::trial);
        return out;
      };
      solver(extent).solve(diagonal_[i], pull_of, slot);
    }
    system.pull({step, i}, slot, slot, Pull::counted);
  }
  combine(extent, backward_.back(), costate());
}

}  // namespace fovea::learning
