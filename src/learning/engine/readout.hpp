#pragma once

#include <span>
#include <vector>

#include "fovea/learning/record.hpp"
#include "learning/engine/slice.hpp"

namespace fovea::learning {

/// Records that are stepped together, the longest first.
using Batch = std::span<const Record* const>;

/// y = C u + D x + d for a batch, and its loss. Each rank gives its own neurons' part of C u.
class Readout {
 public:
  Readout(const Slice& slice, std::size_t stages);

  void load(const Network& network);
  void start(Batch batch);

  /// A row of C, or of dE/dC, over the slice's neurons.
  [[nodiscard]] const double* weights(std::size_t output) const { return weights_[output]; }
  [[nodiscard]] double* weight_gradient(std::size_t output) { return weight_gradient_[output]; }

  /// All outputs of a row of the batch at a point.
  [[nodiscard]] double* outputs(std::size_t point, std::size_t row = 0) {
    return &outputs_[(point * batch_.size() + row) * count_];
  }
  /// Sets the outputs at a point to this rank's part of C u.
  void observe(std::size_t point, ConstRows state);
  /// Collective. Completes the outputs from `first` to `last`, and returns their loss.
  Loss score(std::size_t first, std::size_t last);

  /// All points' outputs, and after `score` their differences from the targets. A method may
  /// replace the latter, for the adjoint to carry back something else.
  [[nodiscard]] const std::vector<double>& all_outputs() const { return outputs_; }
  [[nodiscard]] std::vector<double>& residuals() { return residuals_; }
  /// dE/dy, after `score`.
  [[nodiscard]] double error(std::size_t point, std::size_t row, std::size_t output);
  /// Adds a point's dE/du to the costate, and notes its share of dE/dC.
  void inject(std::size_t point, ConstRows state, Rows costate);
  /// Adds the batch's gradient for C, D and d.
  void finish(std::span<double> gradient);

 private:
  [[nodiscard]] const double* inputs(const Record& record, std::size_t point) const {
    return record.inputs.data() + point * stages_ * slice_.layout().inputs;
  }

  const Slice& slice_;
  std::size_t stages_;
  std::size_t count_;
  const Network* network_ = nullptr;
  Batch batch_;
  Matrix weights_;
  Matrix weight_gradient_;
  std::vector<double> outputs_;
  std::vector<double> residuals_;
};

}  // namespace fovea::learning
