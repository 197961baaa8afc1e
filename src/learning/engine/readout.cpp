#include "learning/engine/readout.hpp"

#include <numeric>

#include "fovea/core/comm.hpp"
#include "learning/engine/neurons.hpp"

namespace fovea::learning {

Readout::Readout(const Slice& slice, std::size_t stages)
    : slice_(slice),
      stages_(stages),
      count_(slice.layout().outputs),
      weights_(count_, slice.width()),
      weight_gradient_(count_, slice.width()) {}

void Readout::load(const Network& network) {
  network_ = &network;
  for (std::size_t k = 0; k < count_; ++k) {
    slice_.take(&network.parameters[network.layout.readout(k)], weights_[k]);
  }
}

void Readout::start(Batch batch) {
  batch_ = batch;
  outputs_.resize((batch.front()->steps.size() + 1) * batch.size() * count_);
  residuals_.resize(outputs_.size());
  weight_gradient_.clear();
}

void Readout::observe(std::size_t point, ConstRows state) {
  for (std::size_t row = 0; row < batch_.size(); ++row) {
    for (std::size_t k = 0; k < count_; ++k) {
      outputs(point, row)[k] = dot(weights_[k], state[row], slice_.width());
    }
  }
}

Loss Readout::score(std::size_t first, std::size_t last) {
  const Layout& layout = slice_.layout();
  if (slice_.is_shared()) {
    const std::span values(outputs(first), (last + 1 - first) * batch_.size() * count_);
    all_reduce(slice_.comm(), values, MPI_SUM);
  }
  Loss loss;
  for (std::size_t row = 0; row < batch_.size(); ++row) {
    const Record& record = *batch_[row];
    for (std::size_t k = 0; k < count_; ++k) {
      const double* direct = &network_->parameters[layout.feedthrough(k)];
      for (std::size_t point = first; point <= std::min(last, record.steps.size()); ++point) {
        double& y = outputs(point, row)[k];
        y += std::inner_product(direct, direct + layout.inputs, inputs(record, point),
                                direct[layout.inputs]);
        const std::size_t cell = point * count_ + k;
        const double residual = residuals_[&y - outputs_.data()] = y - record.targets[cell];
        const double half_square = residual * residual / 2;
        loss.fit += record.weights[cell] * half_square;
        if (record.is_prior) loss.prior += record.weights[cell] * half_square;
        if (!record.held_out.empty()) loss.held_out += record.held_out[cell] * half_square;
      }
    }
  }
  return loss;
}

double Readout::error(std::size_t point, std::size_t row, std::size_t output) {
  const Record& record = *batch_[row];
  if (point > record.steps.size()) return 0;
  const std::size_t cell = point * count_ + output;
  return record.weights[cell] * residuals_[(point * batch_.size() + row) * count_ + output];
}

void Readout::inject(std::size_t point, ConstRows state, Rows costate) {
  for (std::size_t row = 0; row < batch_.size(); ++row) {
    for (std::size_t k = 0; k < count_; ++k) {
      const double factor = error(point, row, k);
      if (factor == 0) continue;
      add_scaled(factor, weights_[k], costate[row], slice_.width());
      add_scaled(factor, state[row], weight_gradient_[k], slice_.width());
    }
  }
}

void Readout::finish(std::span<double> gradient) {
  const Layout& layout = slice_.layout();
  for (std::size_t k = 0; k < count_; ++k) {
    slice_.give(weight_gradient_[k], &gradient[layout.readout(k)]);
    if (rank_of(slice_.comm()) != 0) continue;  // All ranks know the errors; one counts them.
    double* direct = &gradient[layout.feedthrough(k)];
    for (std::size_t row = 0; row < batch_.size(); ++row) {
      for (std::size_t point = 0; point <= batch_[row]->steps.size(); ++point) {
        const double factor = error(point, row, k);
        const double* x = inputs(*batch_[row], point);
        for (std::size_t m = 0; m < layout.inputs; ++m) direct[m] += factor * x[m];
        direct[layout.inputs] += factor;
      }
    }
  }
}

}  // namespace fovea::learning
