#pragma once

#include <vector>

#include "fovea/learning/model.hpp"
#include "learning/linear/vector_fitting.hpp"

namespace fovea::learning {

/// What linear models tell of a series.
struct LinearStructure {
  std::vector<double> dead_times;  ///< For each input, in the unit of the file's times.
  /// Of rising order, each better than the one before by more than its freedom explains. None if
  /// the series has no inputs, or too many columns for a quick fit.
  std::vector<LinearModel> models;
};

/// Looks at a few thousand rows from all over the series.
/// @param scaling Gives the scales, the timing and the scheme.
[[nodiscard]] LinearStructure find_linear_structure(const Series& series, const Model& scaling,
                                                    std::size_t highest_order,
                                                    bool seeks_dead_times);

}  // namespace fovea::learning
