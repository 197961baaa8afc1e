#include "learning/engine/simulation.hpp"

#include <algorithm>

namespace fovea::learning {

Simulation::Simulation(MPI_Comm comm, const Layout& layout, const Scheme& scheme)
    : slice_(comm, layout),
      scheme_(scheme),
      coupling_(make_coupling(slice_)),
      readout_(slice_, scheme.stages()),
      decays_(1, slice_.width()),
      decay_gradient_(1, slice_.width()) {}

void Simulation::load(const Network& network) {
  network_ = &network;
  coupling_->load(network);
  readout_.load(network);
  slice_.take(&network.parameters[network.layout.decay(0)], decays_[0]);
}

void Simulation::start(Batch batch, std::size_t tape_steps) {
  batch_ = batch;
  tape_steps_ = tape_steps;
  readout_.start(batch);
  decay_gradient_.clear();
  lengths_.resize(batch.size());
  Flow& flow = *this;
  Reversible& reverse = *this;
  if (scheme_.is_implicit()) trial_ = Matrix(batch.size() + 1, slice_.width());
  const auto entry = integrators_.try_emplace(batch.size(), slice_.comm(), flow, reverse, scheme_,
                                              batch.size(), slice_.stride());
  integrator_ = &entry.first->second;
  const std::size_t tape_rows = tape_steps * scheme_.stages() * batch.size();
  if (signals_.size() < tape_rows * slice_.stride()) {
    signals_ = activities_ = Matrix();  // The old tape goes before the new one comes.
    signals_ = Matrix(tape_rows, slice_.stride());
    activities_ = Matrix(tape_rows, staggered(slice_.width()));
  }
  for (std::size_t row = 0; row < batch.size(); ++row) {
    std::fill_n(state()[row], slice_.stride(), 0.0);
    std::fill_n(costate()[row], slice_.stride(), 0.0);
    slice_.start(*network_, *batch[row], state()[row]);
  }
}

Neurons Simulation::neurons(std::size_t step) {
  // A record that has ended takes steps of no length, which change nothing.
  for (std::size_t row = 0; row < batch_.size(); ++row) {
    const std::vector<double>& steps = batch_[row]->steps;
    lengths_[row] = step < steps.size() ? steps[step] : 0.0;
  }
  return {extent(), slice_.layout().activation, decays_[0], lengths_.data()};
}

void Simulation::push(StageId id, Rows increment) {
  const Rows signals = stage_state(id);
  const Rows drive = activity(id);
  const std::size_t inputs = slice_.layout().inputs;
  for (std::size_t row = 0; row < batch_.size(); ++row) {
    const Record& record = *batch_[row];
    const std::size_t stage =
        std::min(id.step * scheme_.stages() + id.stage, record.steps.size() * scheme_.stages());
    double* tail = signals[row] + slice_.input_column();
    for (std::size_t m = 0; m < inputs; ++m) tail[m] = record.inputs[stage * inputs + m];
    tail[inputs] = 1;
  }
  slice_.spread(signals.data, batch_.size());
  coupling_->apply(batch_.size(), signals, drive);
  activate(neurons(id.step), signals, drive, increment);
}

void Simulation::pull(StageId id, ConstRows adjoint, Rows out, Pull kind) {
  const bool counts = kind == Pull::counted;
  // The processor does not foresee short rows that are read backwards.
  constexpr std::size_t steps_ahead = 4;
  if (id.step >= steps_ahead && batch_.size() > 1) {
    const std::size_t ahead = tape_row({id.step - steps_ahead, id.stage});
    for (std::size_t row = ahead; row < ahead + batch_.size(); ++row) {
      __builtin_prefetch(signals_[row]);
      __builtin_prefetch(activities_[row]);
    }
  }
  const Rows drive_adjoint = counts ? activity(id) : trial_.from(1);
  reverse_activation(neurons(id.step),
                     {.state = stage_state(id),
                      .activity = activity(id),
                      .increment_adjoint = adjoint,
                      .drive_adjoint = drive_adjoint,
                      .state_adjoint = out,
                      .decay_gradient = {counts ? decay_gradient_[0] : trial_[0], 0}});
  coupling_->apply_transposed(batch_.size(), drive_adjoint, out);
  slice_.collect(out.data, batch_.size());
}

void Simulation::accumulate(std::size_t first, std::size_t count, std::span<double> gradient) {
  coupling_->accumulate(count * scheme_.stages() * batch_.size(), activity({first, 0}),
                        stage_state({first, 0}), gradient);
}

void Simulation::finish(std::span<double> gradient) {
  const Layout& layout = network_->layout;
  readout_.finish(gradient);
  slice_.give(decay_gradient_[0], &gradient[layout.decay(0)]);
  for (std::size_t row = 0; row < batch_.size(); ++row) {
    slice_.give(costate()[row], &gradient[layout.initial_state(batch_[row]->initial_state)]);
  }
}

}  // namespace fovea::learning
