#include "learning/gradient/linear_step.hpp"

#include <algorithm>
#include <utility>

#include "learning/engine/product.hpp"

namespace fovea::learning {

LinearStep::LinearStep(Simulation& simulation)
    : simulation_(simulation),
      neurons_(simulation.slice().owned()),
      width_(simulation.slice().width()),
      stages_(simulation.scheme().stages()),
      blocks_(neurons_ + simulation.slice().layout().inputs + 2),
      kernel_(simulation.slice().comm(), simulation.scheme(), neurons_,
              simulation.slice().stride()),
      lengths_(neurons_),
      sources_(neurons_, (stages_ + 1) * width_),
      signals_(stages_ + 1, blocks_),
      trial_(1, width_) {
  const Slice& slice = simulation.slice();
  signals_[stages_][blocks_ - 1] = 1;
  for (std::size_t n = 0; n < neurons_; ++n) {
    slice.for_each_synapse(n, [&](std::size_t place, std::size_t signal) {
      const std::size_t block = signal < width_ ? signal : signal - width_ + neurons_;
      links_.push_back({block * width_ + n, place});
    });
    links_.push_back({(blocks_ - 1) * width_ + n, slice.layout().decay(n)});
  }
}

// Row m of M and of Q is what the reverse step makes of the m-th unit vector.
void LinearStep::differentiate(std::size_t step) {
  const Rows identity = kernel_.costate();
  std::fill_n(identity.data, neurons_ * identity.stride, 0.0);
  for (std::size_t n = 0; n < neurons_; ++n) identity[n][n] = 1;
  sources_.clear();
  std::ranges::fill(lengths_, *simulation_.neurons(step).steps);
  kernel_.retreat(*this, step);
}

void LinearStep::pull(StageId id, ConstRows adjoint, Rows out, Pull kind) {
  const double* signals = simulation_.stage_state(id).data;
  std::copy_n(signals, neurons_, signals_[id.stage]);
  std::copy_n(signals + width_, blocks_ - 1 - neurons_, signals_[id.stage] + neurons_);

  Neurons neurons = simulation_.neurons(id.step);
  neurons.extent = extent();
  neurons.steps = lengths_.data();
  const Rows drive_adjoint = sources_.from(0, id.stage * width_);
  reverse_activation(neurons,
                     {.state = {signals, 0},
                      .activity = {simulation_.activity(id).data, 0},
                      .increment_adjoint = adjoint,
                      .drive_adjoint = drive_adjoint,
                      .state_adjoint = out,
                      .decay_gradient = kind == Pull::counted ? sources_.from(0, stages_ * width_)
                                                              : Rows{trial_[0], 0}});
  simulation_.coupling().apply_transposed(neurons_, drive_adjoint, out);
}

void LinearStep::add_rows(std::size_t count, ConstRows sources, Rows out) const {
  for (std::size_t row = 0; row < count; ++row) {
    multiply_add({blocks_, stages_ + 1, width_}, transposed(signals_.from()),
                 as_right({sources[row], width_}), {out[row], width_});
  }
}

void LinearStep::propagate(Matrix& sensitivities, Matrix& spare) {
  multiply({neurons_, neurons_, columns()}, as_left(propagator()), as_right(sensitivities.from()),
           spare.from());
  add_rows(neurons_, sources_.from(), spare.from());
  std::swap(sensitivities, spare);
  check(PetscLogFlops(2 * static_cast<double>(neurons_ * columns() * (neurons_ + stages_))));
}

void LinearStep::reset(Matrix& sensitivities) const {
  sensitivities.clear();
  for (std::size_t n = 0; n < neurons_; ++n) sensitivities[n][initial_column() + n] = 1;
}

void LinearStep::deliver(const double* row, std::size_t initial_place,
                         std::span<double> gradient) const {
  for (const Link& link : links_) gradient[link.place] += row[link.column];
  simulation_.slice().give(row + initial_column(), &gradient[initial_place]);
}

}  // namespace fovea::learning
