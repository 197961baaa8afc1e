#include "learning/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>
#include <array>
#include <cmath>

#include "learning/engine/neurons.hpp"
#include "learning/engine/product.hpp"

namespace fovea::learning {
namespace {

/// Eigen stores by columns, so it sees the transpose.
auto transpose_of(Rows rows, std::size_t count, std::size_t length) {
  return Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>(
      rows.data, static_cast<Eigen::Index>(length), static_cast<Eigen::Index>(count),
      Eigen::OuterStride<>(static_cast<Eigen::Index>(rows.stride)));
}

}  // namespace

// Gauss-Jordan elimination with row exchanges, as rank-one updates by the vector kernel. It runs at
// every step of the forward adjoint, where Eigen, built for the plainest processor, took most of
// the time.
void invert(std::size_t size, ConstRows matrix, Rows inverse) {
  const std::size_t width = padded(size);
  Matrix both(size, 2 * width);
  for (std::size_t row = 0; row < size; ++row) {
    std::copy_n(matrix[row], size, both[row]);
    both[row][width + row] = 1;
  }
  Matrix factors(1, size);
  Matrix pivot_row(1, 2 * width);
  for (std::size_t k = 0; k < size; ++k) {
    std::size_t pivot = k;
    for (std::size_t row = k + 1; row < size; ++row) {
      if (std::abs(both[row][k]) > std::abs(both[pivot][k])) pivot = row;
    }
    if (pivot != k) std::swap_ranges(both[k], both[k] + 2 * width, both[pivot]);
    combine({1, 2 * width}, std::array{Term{1 / both[k][k], both.from(k)}}, pivot_row.from());
    for (std::size_t row = 0; row < size; ++row) factors[0][row] = -both[row][k];
    multiply_add({size, 1, 2 * width}, transposed(factors.from()), as_right(pivot_row.from()),
                 both.from());
    std::copy_n(pivot_row[0], 2 * width, both[k]);
  }
  for (std::size_t row = 0; row < size; ++row) std::copy_n(both[row] + width, size, inverse[row]);
}

bool solve_positive(std::size_t size, Rows matrix, std::size_t count, Rows sides) {
  auto symmetric = transpose_of(matrix, size, size);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(symmetric);
  if (factors.info() != Eigen::Success) return false;
  auto columns = transpose_of(sides, count, size);
  factors.solveInPlace(columns);
  return true;
}

std::vector<std::complex<double>> eigenvalues(std::size_t size, Rows matrix) {
  const Eigen::MatrixXd copy = transpose_of(matrix, size, size);
  const Eigen::EigenSolver<Eigen::MatrixXd> solver(copy, /*computeEigenvectors=*/false);
  std::vector<std::complex<double>> values(size, NAN);
  if (solver.info() == Eigen::Success)
    std::copy_n(solver.eigenvalues().data(), size, values.begin());
  return values;
}

}  // namespace fovea::learning
