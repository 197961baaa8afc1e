#include "learning/series/gaps.hpp"

#include <cmath>

namespace fovea::learning {

std::size_t fill_gaps(std::span<const double> times, const Column& values, bool hold) {
  const std::size_t rows = times.size();
  std::size_t missing = 0;
  for (std::size_t first = 0; first < rows; ++first) {
    std::size_t end = first;
    while (end < rows && std::isnan(values[end])) ++end;
    missing += end - first;
    if (end - first == rows) break;
    for (std::size_t row = first; row < end; ++row) {
      if (first == 0 || end == rows || hold) {
        values[row] = values[first == 0 ? end : first - 1];
      } else {
        const double share = (times[row] - times[first - 1]) / (times[end] - times[first - 1]);
        values[row] = std::lerp(values[first - 1], values[end], share);
      }
    }
    first = end;
  }
  return missing;
}

}  // namespace fovea::learning
