#pragma once

#include <cstddef>
#include <span>

namespace fovea::learning {

/// One column of a table that is stored by rows.
struct Column {
  std::span<double> cells;
  std::size_t width;
  std::size_t index;

  double& operator[](std::size_t row) const { return cells[row * width + index]; }
};

/// Replaces NaNs by straight lines in time or, with `hold`, by the value before; at either end,
/// by the nearest value. Returns how many there were. A column of only NaNs stays as it is.
std::size_t fill_gaps(std::span<const double> times, const Column& values, bool hold);

}  // namespace fovea::learning
