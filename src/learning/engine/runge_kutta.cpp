#include "learning/engine/runge_kutta.hpp"

namespace fovea::learning {

RungeKutta::RungeKutta(const Scheme& scheme, std::size_t rows, std::size_t stride)
    : stages_(scheme.stages()),
      rows_(rows),
      state_(rows, stride),
      costate_(rows, stride),
      slots_(stages_ * rows, stride),
      forward_(stages_ + 1, {{1.0, state()}}),
      backward_(stages_ + 1) {
  const auto add = [this](std::vector<Term>& sum, double factor, std::size_t stage) {
    if (factor != 0) sum.push_back({factor, slots_.from(stage * rows_)});
  };
  backward_.back().push_back({1.0, costate()});
  for (std::size_t i = 0; i < stages_; ++i) {
    backward_[i].push_back({scheme.beta[i], costate()});
    for (std::size_t j = 0; j < i; ++j) add(forward_[i], scheme.alpha[i * stages_ + j], j);
    for (std::size_t j = stages_ - 1; j > i; --j)
      add(backward_[i], scheme.alpha[j * stages_ + i], j);
    add(forward_.back(), scheme.beta[i], i);
    add(backward_.back(), 1.0, stages_ - 1 - i);
  }
}

void RungeKutta::advance(Flow& flow, std::size_t step) {
  const Extent extent = flow.extent();
  for (std::size_t i = 0; i < stages_; ++i) {
    combine(extent, forward_[i], flow.stage_state({step, i}));
    flow.push({step, i}, slots_.from(i * rows_));
  }
  combine(extent, forward_.back(), state());
}

void RungeKutta::retreat(Reversible& system, std::size_t step) {
  const Extent extent = system.extent();
  for (std::size_t i = stages_; i-- > 0;) {
    const Rows slot = slots_.from(i * rows_);
    combine(extent, backward_[i], slot);
    system.pull({step, i}, slot, slot);
  }
  combine(extent, backward_.back(), costate());
}

}  // namespace fovea::learning
