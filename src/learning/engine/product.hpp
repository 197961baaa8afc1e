#pragma once

// Dense products. The network multiplies thousands of times by the same matrix, often a tiny one:
// a BLAS would pack it anew in each call, and its speed would hang on knowing the processor.

#include <algorithm>
#include <cstddef>

#include "learning/engine/rows.hpp"

namespace fovea::learning {

/// The left factor, with any strides, so that a transpose costs nothing.
struct LeftFactor {
  const double* data;
  std::size_t row_stride;
  std::size_t depth_stride;
};

[[nodiscard]] inline LeftFactor as_left(ConstRows rows) { return {rows.data, rows.stride, 1}; }
[[nodiscard]] inline LeftFactor transposed(ConstRows rows) { return {rows.data, 1, rows.stride}; }

/// The right factor, as panels of `panel_width` columns side by side.
struct RightFactor {
  static constexpr std::size_t panel_width = 32;

  const double* data;
  std::size_t depth_stride;
  std::size_t panel_stride;
};

[[nodiscard]] inline RightFactor as_right(ConstRows rows) {
  return {rows.data, rows.stride, RightFactor::panel_width};
}

/// A right factor with each panel in one piece, for large matrices that are used often.
class PackedFactor {
 public:
  PackedFactor() = default;
  PackedFactor(std::size_t depth, std::size_t columns)
      : depth_(depth), panels_((columns + panel_width - 1) / panel_width * depth, panel_width) {}

  double& operator()(std::size_t row, std::size_t column) {
    return panels_[column / panel_width * depth_ + row][column % panel_width];
  }
  void set_row(std::size_t row, const double* values, std::size_t count) {
    for (std::size_t column = 0; column < count; column += panel_width) {
      std::copy_n(values + column, std::min(panel_width, count - column), &(*this)(row, column));
    }
  }
  [[nodiscard]] RightFactor factor(std::size_t first_panel = 0) const {
    return {panels_[first_panel * depth_], panel_width, depth_ * panel_width};
  }

 private:
  static constexpr std::size_t panel_width = RightFactor::panel_width;
  std::size_t depth_ = 0;
  Matrix panels_;
};

struct ProductSize {
  std::size_t rows;
  std::size_t depth;
  std::size_t columns;  ///< A multiple of `lane_count`.
};

/// out = left right. `out` must not overlap the factors.
void multiply(const ProductSize& size, const LeftFactor& left, const RightFactor& right, Rows out);

/// out += left right.
void multiply_add(const ProductSize& size, const LeftFactor& left, const RightFactor& right,
                  Rows out);

}  // namespace fovea::learning
