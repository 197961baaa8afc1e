#include <algorithm>

#include "learning/engine/coupling.hpp"

namespace fovea::learning {
namespace {

/// Lays up to `outer_products` rows side by side, so that one cache line serves a neuron.
void interleave(ConstRows rows, std::size_t count, std::size_t columns, Matrix& out) {
  for (std::size_t n = 0; n < columns; ++n) {
    for (std::size_t k = 0; k < outer_products; ++k) out[n][k] = k < count ? rows[k][n] : 0.0;
  }
}

class SparseCoupling final : public Coupling {
 public:
  explicit SparseCoupling(const Slice& slice) : slice_(slice), synapses_(slice) {}

  void load(const Network& network) override {
    synapses_.load(network);
    goes_back_ = false;  // The order of sums must not depend on earlier evaluations.
  }

  void apply(std::size_t count, ConstRows signals, Rows drive) override {
    for (std::size_t row = 0; row < count; ++row) {
      sweep([&](const SparseRows& band, std::size_t first) {
        multiply(band, signals[row], drive[row] + first);
      });
      std::fill(drive[row] + slice_.owned(), drive[row] + slice_.width(), 0.0);
    }
  }

  void apply_transposed(std::size_t count, ConstRows adjoint, Rows signals) override {
    for (std::size_t row = 0; row < count; ++row) {
      sweep([&](const SparseRows& band, std::size_t first) {
        multiply_transposed_add(band, adjoint[row] + first, signals[row]);
      });
    }
  }

  [[nodiscard]] std::size_t rows_to_accumulate() const override { return outer_products; }

  void accumulate(std::size_t count, ConstRows adjoint, ConstRows signals,
                  std::span<double> gradient) override {
    if (right_.size() == 0) {
      left_ = Matrix(slice_.owned(), outer_products);
      right_ = Matrix(slice_.columns(), outer_products);
    }
    for (std::size_t start = 0; start < count; start += outer_products) {
      interleave({adjoint[start], adjoint.stride}, count - start, slice_.owned(), left_);
      interleave({signals[start], signals.stride}, count - start, slice_.columns(), right_);
      add_outer_products(synapses_.rows(0, slice_.owned()), left_[0], right_[0],
                         synapses_.part_of(gradient));
    }
  }

 private:
  /// Visits bands of rows, in turns forward and backward, so that a matrix too large for the cache
  /// starts with the part that is still there.
  template <class Visit>
  void sweep(Visit visit) {
    constexpr std::size_t band_rows = 1024;
    const std::size_t bands = (slice_.owned() + band_rows - 1) / band_rows;
    for (std::size_t i = 0; i < bands; ++i) {
      const std::size_t first = band_rows * (goes_back_ ? bands - 1 - i : i);
      visit(synapses_.rows(first, std::min(band_rows, slice_.owned() - first)), first);
    }
    goes_back_ = !goes_back_;
  }

  const Slice& slice_;
  SparseSynapses synapses_;
  bool goes_back_ = false;
  Matrix left_;
  Matrix right_;
};

}  // namespace

SparseSynapses::SparseSynapses(const Slice& slice) : slice_(slice) {
  const Layout& layout = slice.layout();
  values_.resize(layout.synapses(slice.first() + slice.owned()) - layout.synapses(slice.first()) +
                 sparse_look_ahead);
  columns_.reserve(values_.size());
  for (std::size_t row = 0; row < slice.owned(); ++row) {
    slice.for_each_synapse(row, [&](std::size_t /*place*/, std::size_t column) {
      columns_.push_back(static_cast<std::uint32_t>(column));
    });
    offsets_.push_back(columns_.size());
  }
  columns_.resize(values_.size());
}

void SparseSynapses::load(const Network& network) {
  const double* weights = &network.parameters[network.layout.synapses(slice_.first())];
  for (std::size_t row = 0; row < slice_.owned(); ++row) {
    const double gain = network.parameters[network.layout.gain(slice_.first() + row)];
    for (std::size_t e = offsets_[row]; e < offsets_[row + 1]; ++e) values_[e] = gain * weights[e];
  }
}

std::unique_ptr<Coupling> make_sparse_coupling(const Slice& slice) {
  return std::make_unique<SparseCoupling>(slice);
}

}  // namespace fovea::learning
