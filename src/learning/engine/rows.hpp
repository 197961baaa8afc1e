#pragma once

// Rows of doubles, padded so that every kernel works on whole vectors.

#include <cstddef>

#include <algorithm>
#include "fovea/core/large_vector.hpp"

namespace fovea::learning {

/// Doubles in the widest vector that the kernels use.
inline constexpr std::size_t lane_count = 8;

[[nodiscard]] constexpr std::size_t padded(std::size_t count) {
  return (count + lane_count - 1) / lane_count * lane_count;
}

/// An odd number of vectors, so that long rows do not compete for the same cache sets.
[[nodiscard]] constexpr std::size_t staggered(std::size_t count) {
  return padded(count) | (count > 4 * lane_count ? lane_count : 0);
}

/// A view. With a stride of 0, all rows are one.
struct ConstRows {
  const double* data = nullptr;
  std::size_t stride = 0;

  const double* operator[](std::size_t row) const { return data + row * stride; }
};

struct Rows {
  double* data = nullptr;
  std::size_t stride = 0;

  double* operator[](std::size_t row) const { return data + row * stride; }
  // NOLINTNEXTLINE(google-explicit-constructor): as double* turns into const double*
  operator ConstRows() const { return {data, stride}; }
};

/// A matrix with padded rows, zero at first.
class Matrix {
 public:
  Matrix() = default;
  Matrix(std::size_t rows, std::size_t columns)
      : stride_(padded(columns)), values_(rows * stride_, 0.0) {}

  [[nodiscard]] std::size_t stride() const { return stride_; }
  [[nodiscard]] std::size_t size() const { return values_.size(); }
  [[nodiscard]] double bytes() const { return static_cast<double>(size() * sizeof(double)); }
  double* operator[](std::size_t row) { return values_.data() + row * stride_; }
  const double* operator[](std::size_t row) const { return values_.data() + row * stride_; }
  /// The rows from `row` on, and of each the part from `column` on.
  Rows from(std::size_t row = 0, std::size_t column = 0) {
    return {(*this)[row] + column, stride_};
  }
  [[nodiscard]] ConstRows from(std::size_t row = 0, std::size_t column = 0) const {
    return {(*this)[row] + column, stride_};
  }
  void clear() { std::fill_n(values_.data(), values_.size(), 0.0); }

 private:
  std::size_t stride_ = 0;
  LargeVector<double> values_;
};

}  // namespace fovea::learning
