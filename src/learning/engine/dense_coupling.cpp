#include <algorithm>

#include "learning/engine/coupling.hpp"
#include "learning/engine/product.hpp"

namespace fovea::learning {
namespace {

class DenseCoupling final : public Coupling {
 public:
  explicit DenseCoupling(const Slice& slice)
      : slice_(slice),
        forward_(slice.columns(), slice.width()),
        backward_(slice.owned(), slice.stride()),
        signals_(panel_depth, slice.stride()),
        sums_(slice.owned(), slice.stride()) {}

  void load(const Network& network) override {
    for (std::size_t row = 0; row < slice_.owned(); ++row) {
      const double gain = network.parameters[network.layout.gain(slice_.first() + row)];
      slice_.for_each_synapse(row, [&](std::size_t place, std::size_t column) {
        forward_(column, row) = backward_(row, column) = gain * network.parameters[place];
      });
    }
  }

  void apply(std::size_t count, ConstRows signals, Rows drive) override {
    sweep(multiply, {count, slice_.columns(), slice_.width()}, signals, forward_, drive);
  }

  void apply_transposed(std::size_t count, ConstRows adjoint, Rows signals) override {
    sweep(multiply_add, {count, slice_.owned(), padded(slice_.input_column())}, adjoint, backward_,
          signals);
  }

  [[nodiscard]] std::size_t rows_to_accumulate() const override { return panel_depth; }

  void accumulate(std::size_t count, ConstRows adjoint, ConstRows signals,
                  std::span<double> /*gradient*/) override {
    const std::size_t columns = padded(slice_.columns());
    log_flops(count);
    for (std::size_t start = 0; start < count; start += panel_depth) {
      const std::size_t depth = std::min(panel_depth, count - start);
      for (std::size_t k = 0; k < depth; ++k) signals_.set_row(k, signals[start + k], columns);
      for (std::size_t row = 0; row < slice_.owned(); row += band_rows) {
        multiply_add({std::min(band_rows, slice_.owned() - row), depth, columns},
                     transposed({adjoint[start] + row, adjoint.stride}), signals_.factor(),
                     sums_.from(row));
      }
    }
  }

  void finish(std::span<double> gradient) override {
    for (std::size_t row = 0; row < slice_.owned(); ++row) {
      slice_.for_each_synapse(row, [&](std::size_t place, std::size_t column) {
        gradient[place] += sums_[row][column];
      });
    }
    sums_.clear();
  }

 private:
  using Product = void (*)(const ProductSize&, const LeftFactor&, const RightFactor&, Rows);

  void log_flops(std::size_t rows) const {
    check(PetscLogFlops(2 * static_cast<double>(rows * slice_.owned() * slice_.columns())));
  }

  /// Goes through the panels in turns forward and backward, so that a matrix too large for the
  /// cache starts with the part that is still there.
  void sweep(Product product, ProductSize size, ConstRows left, const PackedFactor& right,
             Rows out) {
    constexpr std::size_t panel_width = RightFactor::panel_width;
    log_flops(size.rows);
    goes_back_ = !goes_back_;
    if (!goes_back_ || size.columns <= panel_width)
      return product(size, as_left(left), right.factor(), out);
    for (std::size_t end = size.columns; end > 0;) {
      const std::size_t first = (end - 1) / panel_width * panel_width;
      product({size.rows, size.depth, end - first}, as_left(left),
              right.factor(first / panel_width), {out.data + first, out.stride});
      end = first;
    }
  }

  // A band of adjoints, panel_depth by band_rows, stays in the second-level cache while signals
  // stream by.
  static constexpr std::size_t panel_depth = 256;
  static constexpr std::size_t band_rows = 96;

  const Slice& slice_;
  PackedFactor forward_;
  PackedFactor backward_;
  PackedFactor signals_;
  Matrix sums_;
  bool goes_back_ = false;
};

}  // namespace

std::unique_ptr<Coupling> make_dense_coupling(const Slice& slice) {
  return std::make_unique<DenseCoupling>(slice);
}

void chain_gains(const Network& network, double* gradient) {
  const Layout& layout = network.layout;
  for (std::size_t n = layout.held().first; n < layout.held().end; ++n) {
    const double gain = network.parameters[layout.gain(n)];
    const std::size_t end = layout.synapses(n + 1);
    double by_gain = 0;
    for (std::size_t place = layout.synapses(n); place < end; ++place) {
      by_gain += network.parameters[place] * gradient[place];
      gradient[place] *= gain;
    }
    gradient[layout.gain(n)] = by_gain;
  }
}

}  // namespace fovea::learning
