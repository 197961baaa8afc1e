#include "learning/training/kronecker.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "learning/engine/product.hpp"
#include "learning/linear_algebra.hpp"

namespace fovea::learning {
namespace {

constexpr std::size_t curvature_samples = 5;

/// `rows` by `columns` consecutive numbers as a matrix, or as its transpose.
Matrix matrix_from(const double* values, std::size_t rows, std::size_t columns,
                   bool transposes = false) {
  Matrix matrix(transposes ? columns : rows, transposes ? rows : columns);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j)
      (transposes ? matrix[j][i] : matrix[i][j]) = *values++;
  }
  return matrix;
}

/// The sum over the samples of G'G, or with `transposes` of G G'.
Matrix second_moment(const std::vector<std::vector<double>>& samples, std::size_t first,
                     std::size_t rows, std::size_t columns, bool transposes) {
  const std::size_t size = transposes ? rows : columns;
  Matrix sum(size, size);
  for (const std::vector<double>& sample : samples) {
    const Matrix part = matrix_from(&sample[first], rows, columns, transposes);
    multiply_add({size, transposes ? columns : rows, padded(size)}, transposed(part.from()),
                 as_right(part.from()), sum.from());
  }
  return sum;
}

Matrix product_of(const Matrix& left, std::size_t rows, std::size_t depth, const Matrix& right) {
  Matrix result(rows, right.stride());
  multiply({rows, depth, right.stride()}, as_left(left.from()), as_right(right.from()),
           result.from());
  return result;
}

}  // namespace

KroneckerPreconditioner::Factor KroneckerPreconditioner::factor_of(Matrix symmetric,
                                                                   std::size_t size) {
  Factor factor{diagonalize(size, symmetric.from()), {}, Matrix(size, size)};
  for (std::size_t i = 0; i < size; ++i) {
    factor.values[i] = std::max(factor.values[i], 0.0) / curvature_samples;
    for (std::size_t j = 0; j < size; ++j) factor.transposed[j][i] = symmetric[i][j];
  }
  factor.vectors = std::move(symmetric);
  return factor;
}

KroneckerPreconditioner::KroneckerPreconditioner(Objective& objective, const Network& network)
    : objective_(objective) {
  const Layout& layout = network.layout;
  const auto samples = objective.sample_curvature(network, curvature_samples);
  for (std::size_t place = 0; place < layout.size(); ++place) {
    diagonal_.push_back(objective.prior_curvature(place));
    for (const auto& sample : samples)
      diagonal_.back() += sample[place] * sample[place] / curvature_samples;
  }
  if (layout.connections) return;
  const std::size_t signals = layout.neurons + layout.inputs + 1;
  columns_ = factor_of(second_moment(samples, 0, layout.neurons, signals, false), signals);
  const double trace = std::reduce(columns_.values.begin(), columns_.values.end());
  if (!(trace > 0)) return;
  for (double& value : columns_.values) value /= trace;
  for (const auto& [first, rows] : {std::pair(layout.synapses(0), layout.neurons),
                                    std::pair(layout.readout(0), layout.outputs)}) {
    blocks_.push_back({first, factor_of(second_moment(samples, first, rows, signals, true), rows),
                       objective.prior_curvature(first)});
  }
}

void KroneckerPreconditioner::apply(const Block& block, double damping, std::span<const double> in,
                                    std::span<double> out) const {
  const std::size_t rows = block.rows.values.size();
  const std::size_t columns = columns_.values.size();
  Matrix values =
      product_of(block.rows.vectors, rows, rows, matrix_from(&in[block.first], rows, columns));
  values = product_of(values, rows, columns, columns_.transposed);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j)
      values[i][j] /= block.rows.values[i] * columns_.values[j] + block.prior + damping;
  }
  values = product_of(product_of(block.rows.transposed, rows, rows, values), rows, columns,
                      columns_.vectors);
  for (std::size_t i = 0; i < rows; ++i)
    std::copy_n(values[i], columns, &out[block.first + i * columns]);
}

void KroneckerPreconditioner::apply(double damping, std::span<const double> in,
                                    std::span<double> out) const {
  for (std::size_t place = 0; place < in.size(); ++place)
    out[place] = in[place] / (diagonal_[place] + damping);
  for (const Block& block : blocks_) apply(block, damping, in, out);
  for (std::size_t place = 0; place < in.size(); ++place) {
    if (!objective_.is_free(place)) out[place] = 0;
  }
}

}  // namespace fovea::learning
