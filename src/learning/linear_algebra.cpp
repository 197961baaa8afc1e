#include "learning/linear_algebra.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace fovea::learning {
namespace {

/// Eigen stores by columns, so it sees the transpose; neither function minds.
auto transpose_of(Rows rows, std::size_t count, std::size_t length) {
  return Eigen::Map<Eigen::MatrixXd, 0, Eigen::OuterStride<>>(
      rows.data, static_cast<Eigen::Index>(length), static_cast<Eigen::Index>(count),
      Eigen::OuterStride<>(static_cast<Eigen::Index>(rows.stride)));
}

}  // namespace

void invert(std::size_t size, ConstRows matrix, Rows inverse) {
  for (std::size_t row = 0; row < size; ++row) std::copy_n(matrix[row], size, inverse[row]);
  auto result = transpose_of(inverse, size, size);
  result = Eigen::PartialPivLU<Eigen::MatrixXd>(result).inverse();
}

bool solve_positive(std::size_t size, Rows matrix, std::size_t count, Rows sides) {
  auto symmetric = transpose_of(matrix, size, size);
  const Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>> factors(symmetric);
  if (factors.info() != Eigen::Success) return false;
  auto columns = transpose_of(sides, count, size);
  factors.solveInPlace(columns);
  return true;
}

}  // namespace fovea::learning
