#pragma once

// A rank's rows of the synapses A = diag(gamma) [T W b], which act on rows of signals.
//
// The engine differentiates with respect to A. The chain rule to T, W, b and gamma is applied once,
// at the end (`chain_gains`), so that no stage has to keep its drive.

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "learning/engine/slice.hpp"
#include "learning/engine/sparse_rows.hpp"

namespace fovea::learning {

class Coupling {
 public:
  virtual ~Coupling() = default;
  virtual void load(const Network& network) = 0;

  /// For each of `count` rows, drive = A signals.
  virtual void apply(std::size_t count, ConstRows signals, Rows drive) = 0;
  /// For each row, adds A' adjoint to `signals`; its columns past the ghosts become junk.
  virtual void apply_transposed(std::size_t count, ConstRows adjoint, Rows signals) = 0;

  /// How many rows `accumulate` needs at a time to run at full speed.
  [[nodiscard]] virtual std::size_t rows_to_accumulate() const = 0;
  /// Adds each row's outer product to dE/dA, which is in `gradient` by the end of `finish`.
  virtual void accumulate(std::size_t count, ConstRows adjoint, ConstRows signals,
                          std::span<double> gradient) = 0;
  virtual void finish(std::span<double> /*gradient*/) {}
};

/// Packed panels for a dense T; a PETSc Mat for a sparse one, or when `-mat_type` names a type.
/// `slice` must outlive the result.
[[nodiscard]] std::unique_ptr<Coupling> make_coupling(const Slice& slice);
[[nodiscard]] std::unique_ptr<Coupling> make_dense_coupling(const Slice& slice);

/// A slice's synapses as compressed rows, in the order of the parameters.
class SparseSynapses {
 public:
  explicit SparseSynapses(const Slice& slice);
  void load(const Network& network);

  [[nodiscard]] SparseRows rows(std::size_t first, std::size_t count) const {
    return {count, &offsets_[first], columns_.data(), values_.data()};
  }
  /// The part of a gradient that is laid out as the values are.
  [[nodiscard]] double* part_of(std::span<double> gradient) const {
    return gradient.data() + slice_.layout().synapses(slice_.first());
  }

 private:
  const Slice& slice_;
  std::vector<std::size_t> offsets_{0};
  LargeVector<std::uint32_t> columns_;
  LargeVector<double> values_;
};

/// Turns dE/dA, in the places of the synapses, into the gradient for T, W, b and gamma.
void chain_gains(const Network& network, double* gradient);

}  // namespace fovea::learning
