#include <algorithm>

#include "core/petsc_vector.hpp"
#include "fovea/core/compact_matrix.hpp"
#include "learning/engine/coupling.hpp"
#include "learning/engine/neurons.hpp"

namespace fovea::learning {
namespace {

/// Lays up to `outer_products` rows side by side, so that one cache line serves a neuron.
void interleave(ConstRows rows, std::size_t count, std::size_t columns, Matrix& out) {
  for (std::size_t n = 0; n < columns; ++n) {
    for (std::size_t k = 0; k < outer_products; ++k) out[n][k] = k < count ? rows[k][n] : 0.0;
  }
}

/// While it lives, a Vec stands for the caller's numbers.
class PlacedArray {
 public:
  PlacedArray(const Vector& vector, const double* values) : vector_(vector.get()) {
    check(VecPlaceArray(vector_, values));
  }
  ~PlacedArray() { static_cast<void>(VecResetArray(vector_)); }
  PlacedArray(const PlacedArray&) = delete;
  PlacedArray& operator=(const PlacedArray&) = delete;

  [[nodiscard]] Vec get() const { return vector_; }

 private:
  Vec vector_;
};

/// The Mat has this rank's rows, and a column for each of its signals: the slice fills the ghosts.
class SparseCoupling final : public Coupling, private CompactRows {
 public:
  explicit SparseCoupling(const Slice& slice)
      : slice_(slice),
        synapses_(slice),
        matrix_(make_matrix(*this)),
        by_neuron_(make_vector(PETSC_COMM_SELF, slice.owned())),
        by_signal_(make_vector(PETSC_COMM_SELF, slice.columns())) {}

  void load(const Network& network) override {
    synapses_.load(network);
    update_values(matrix_.get(), *this);
    goes_back_ = false;  // The order of sums must not depend on earlier evaluations.
  }

  void apply(std::size_t count, ConstRows signals, Rows drive) override {
    for (std::size_t row = 0; row < count; ++row) {
      check(MatMult(matrix_.get(), PlacedArray(by_signal_, signals[row]).get(),
                    PlacedArray(by_neuron_, drive[row]).get()));
      std::fill(drive[row] + slice_.owned(), drive[row] + slice_.width(), 0.0);
    }
  }

  void apply_transposed(std::size_t count, ConstRows adjoint, Rows signals) override {
    for (std::size_t row = 0; row < count; ++row) {
      check(MatMultTranspose(matrix_.get(), PlacedArray(by_neuron_, adjoint[row]).get(),
                             by_signal_.get()));
      const ReadView sums(by_signal_.get());
      std::copy(sums.begin() + slice_.width(), sums.end(), signals[row] + slice_.width());
      add_scaled(1, sums.data(), signals[row], slice_.width());
    }
  }

  [[nodiscard]] std::size_t rows_to_accumulate() const override { return outer_products; }

  void accumulate(std::size_t count, ConstRows adjoint, ConstRows signals,
                  std::span<double> gradient) override {
    check(PetscLogFlops(2 * static_cast<double>(count) * static_cast<double>(shape().entries)));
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
  [[nodiscard]] Shape shape() const override {
    return {PETSC_COMM_SELF, static_cast<PetscInt>(slice_.owned()),
            static_cast<PetscInt>(slice_.columns()),
            static_cast<std::int64_t>(synapses_.rows(0, slice_.owned()).offsets[slice_.owned()])};
  }

  void append_row(PetscInt row, std::vector<PetscInt>& columns,
                  std::vector<double>& values) const override {
    const SparseRows one = synapses_.rows(row, 1);
    columns.insert(columns.end(), one.columns + one.offsets[0], one.columns + one.offsets[1]);
    values.insert(values.end(), one.values + one.offsets[0], one.values + one.offsets[1]);
  }

  void multiply(std::span<const double> x, std::span<double> y) const override {
    sweep([&](const SparseRows& band, std::size_t first) {
      learning::multiply(band, x.data(), &y[first]);
    });
  }

  void multiply_transposed(std::span<const double> x, std::span<double> y) const override {
    std::ranges::fill(y, 0.0);
    sweep([&](const SparseRows& band, std::size_t first) {
      multiply_transposed_add(band, &x[first], y.data());
    });
  }

  /// Visits bands of rows, in turns forward and backward, so that a matrix too large for the cache
  /// starts with the part that is still there.
  template <class Visit>
  void sweep(Visit visit) const {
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
  Handle<Mat, MatDestroy> matrix_;
  Vector by_neuron_;
  Vector by_signal_;
  mutable bool goes_back_ = false;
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

std::unique_ptr<Coupling> make_coupling(const Slice& slice) {
  if (!slice.layout().connections && !wants_stock_matrices()) return make_dense_coupling(slice);
  return std::make_unique<SparseCoupling>(slice);
}

}  // namespace fovea::learning
