#include "learning/gradient/window_flow.hpp"

#include <algorithm>

namespace fovea::learning {

WindowFlow::WindowFlow(MPI_Comm comm, const Layout& layout, std::size_t stages,
                       std::size_t block_size)
    : slice_(comm, layout, padded(block_size)),
      synapses_(slice_),
      stages_(stages),
      block_size_(padded(block_size)),
      decays_(1, slice_.width()),
      signals_(1, slice_.stride()),
      costates_(1, slice_.stride()),
      rates_(1, slice_.width()),
      present_(rates_),
      scratch_(1, block_size_) {}

SparseRows WindowFlow::synapses(std::size_t block) const {
  const std::size_t first = block * block_size_;
  return synapses_.rows(first, std::min(block_size_, slice_.owned() - first));
}

void WindowFlow::load(const Network& network) {
  synapses_.load(network);
  slice_.take(&network.parameters[network.layout.decay(0)], decays_[0]);
}

void WindowFlow::start(const Network& network, const Record& record, std::span<double> gradient) {
  record_ = &record;
  gradient_ = gradient;
  frames_.clear();
  tape_bytes_ = 0;
  signals_.clear();
  costates_.clear();
  slice_.start(network, record, signals());
  signals()[slice_.columns() - 1] = 1;
  slice_.spread(signals(), 1);
}

void WindowFlow::open(std::span<const Node> blocks) {
  step_ = frames_.size();
  if (gradient_.empty() && step_ > 0) frames_.back() = {};
  frames_.push_back(
      {{blocks.begin(), blocks.end()}, Matrix(2 * stages_, blocks.size() * block_size_)});
  tape_bytes_ += frames_.back().stages.bytes();
}

void WindowFlow::gather(const double* all, double* real) const {
  for (const Node block : window())
    real = std::copy_n(all + block * block_size_, block_size_, real);
}

void WindowFlow::scatter(const double* real, double* all) const {
  for (const Node block : window()) {
    std::copy_n(real, block_size_, all + block * block_size_);
    real += block_size_;
  }
}

void WindowFlow::publish(const double* real) {
  scatter(real, signals());
  slice_.spread(signals(), 1);
}

void WindowFlow::set_inputs(StageId id) {
  const std::size_t inputs = slice_.layout().inputs;
  std::copy_n(record_->inputs.data() + (id.step * stages_ + id.stage) * inputs, inputs,
              signals() + slice_.input_column());
}

Neurons WindowFlow::neurons(std::size_t block, const double* length) const {
  return {{1, block_size_}, slice_.layout().activation, decays_[0] + block * block_size_, length};
}

void WindowFlow::move_block(std::size_t block, double length, double* activity, double* increment) {
  const SparseRows rows = synapses(block);
  multiply(rows, signals(), activity);
  std::fill(activity + rows.count, activity + block_size_, 0.0);
  activate(neurons(block, &length), {signals() + block * block_size_}, {activity}, {increment});
}

double WindowFlow::speed(std::size_t block) {
  double* rates = rates_[0] + block * block_size_;
  move_block(block, 1.0, scratch_[0], rates);
  return dot(rates, rates, block_size_);
}

void WindowFlow::look_ahead(std::span<const Node> blocks, std::size_t step) {
  for (const Node block : blocks) {
    const std::size_t first = block * block_size_;
    std::copy_n(signals() + first, block_size_, present_[0] + first);
    add_scaled(record_->steps[step], rates_[0] + first, signals() + first, block_size_);
  }
  slice_.spread(signals(), 1);
}

void WindowFlow::look_back(std::span<const Node> blocks) {
  for (const Node block : blocks) {
    std::copy_n(present_[0] + block * block_size_, block_size_, signals() + block * block_size_);
  }
}

Rows WindowFlow::show_stage(StageId id) {
  publish(stage_state(id)[0]);
  set_inputs(id);
  return stage_state(id);
}

void WindowFlow::push(StageId id, Rows increment) {
  const Rows stage = show_stage(id);
  std::size_t at = 0;
  for (const Node block : window()) {
    move_block(block, record_->steps[id.step], stage[1] + at, increment.data + at);
    at += block_size_;
  }
}

// What reaches a virtual neuron goes straight to its costate, as it stands still. What reaches a
// real one passes through the same array, whose places for them are free during the step.
void WindowFlow::pull(StageId id, ConstRows adjoint, Rows out, Pull /*kind*/) {
  const Rows stage = show_stage(id);
  std::size_t at = 0;
  for (const Node block : window()) {
    const std::size_t first = block * block_size_;
    scratch_.clear();
    reverse_activation(neurons(block, &record_->steps[id.step]),
                       {.state = {stage[0] + at},
                        .activity = {stage[1] + at},
                        .increment_adjoint = {adjoint.data + at},
                        .drive_adjoint = {stage[1] + at},
                        .state_adjoint = {costates() + first},
                        .decay_gradient = scratch_.from()});
    double* decay_gradient = &gradient_[slice_.layout().decay(slice_.first() + first)];
    for (std::size_t n = 0; n < synapses(block).count; ++n) decay_gradient[n] += scratch_[0][n];
    at += block_size_;
  }
  const double* drive_adjoint = stage[1];
  for (const Node block : window()) {
    multiply_transposed_add(synapses(block), drive_adjoint, costates());
    add_outer_product(synapses(block), drive_adjoint, signals(), synapses_.part_of(gradient_));
    drive_adjoint += block_size_;
  }
  slice_.collect(costates(), 1);
  gather(costates(), out.data);
}

}  // namespace fovea::learning
