#include "learning/gradient/tangent.hpp"

namespace fovea::learning {

Tangent::Tangent(Simulation& simulation)
    : simulation_(simulation),
      coupling_(make_coupling(simulation.slice())),
      readout_(simulation.slice(), simulation.scheme().stages()),
      decays_(1, simulation.slice().width()) {}

void Tangent::load(const Network& network, std::span<const double> direction) {
  const Layout& layout = change_.layout = network.layout;
  change_.parameters.assign(direction.begin(), direction.end());
  for (std::size_t n = 0; n < layout.neurons; ++n) {
    const std::size_t gain = layout.gain(n);
    for (std::size_t place = layout.synapses(n); place < layout.synapses(n + 1); ++place) {
      change_.parameters[place] =
          network.parameters[gain] * direction[place] + direction[gain] * network.parameters[place];
    }
    change_.parameters[gain] = 1;
  }
  coupling_->load(change_);
  readout_.load(change_);
  simulation_.slice().take(&direction[layout.decay(0)], decays_[0]);
}

void Tangent::start(Batch batch) {
  const Slice& slice = simulation_.slice();
  kernel_ = std::make_unique<RungeKutta>(slice.comm(), simulation_.scheme(), batch.size(),
                                         slice.stride());
  signals_ = Matrix(batch.size(), slice.stride());
  drive_by_state_ = Matrix(batch.size(), slice.width());
  drive_by_weights_ = Matrix(simulation_.scheme().stages() * batch.size(), slice.width());
  readout_.start(batch);
  for (std::size_t row = 0; row < batch.size(); ++row) {
    slice.take(change_.initial_state(batch[row]->initial_state).data(), kernel_->state()[row]);
  }
}

void Tangent::advance(std::size_t step) {
  coupling_->apply(simulation_.scheme().stages() * extent().rows,
                   simulation_.stage_state({step, 0}), drive_by_weights_.from());
  kernel_->advance(*this, step);
}

void Tangent::push(StageId id, Rows increment) {
  const std::size_t rows = extent().rows;
  simulation_.slice().spread(signals_[0], rows);
  simulation_.coupling().apply(rows, signals_.from(), drive_by_state_.from());
  vary_activation(simulation_.neurons(id.step),
                  {.state = simulation_.stage_state(id),
                   .activity = simulation_.activity(id),
                   .state_change = signals_.from(),
                   .drive_by_state = drive_by_state_.from(),
                   .drive_by_weights = drive_by_weights_.from(id.stage * rows),
                   .decay_change = decays_[0]},
                  increment);
}

void Tangent::observe(std::size_t point) {
  readout_.observe(point, simulation_.state());
  for (std::size_t row = 0; row < extent().rows; ++row) {
    for (std::size_t k = 0; k < change_.layout.outputs; ++k) {
      readout_.outputs(point, row)[k] +=
          dot(simulation_.readout().weights(k), kernel_->state()[row], extent().width);
    }
  }
}

const std::vector<double>& Tangent::outputs(std::size_t steps) {
  static_cast<void>(readout_.score(0, steps));
  return readout_.all_outputs();
}

}  // namespace fovea::learning
