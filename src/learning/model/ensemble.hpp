#pragma once

// What the members of a model say together, and how far that can be trusted.

#include <span>
#include <vector>

#include "fovea/learning/model.hpp"

namespace fovea::learning {

struct EnsembleMoments {
  double mean;
  double spread;  ///< The standard deviation.
};

/// The winsorised mean: each value is first brought within 3 max(sigma, `error`) of the median,
/// with sigma estimated from the median absolute deviation. One network that runs away on new
/// inputs then cannot take the model with it. Overwrites `values`.
[[nodiscard]] EnsembleMoments robust_consensus(std::span<double> values, double error);

/// A member's scaled outputs on the training records, one after another, and which it never fitted.
struct HeldOutRun {
  std::vector<double> outputs;
  std::vector<bool> is_held_out;
};

/// Out-of-bag conformal calibration: each target is predicted by the members that held it out, and
/// its error is divided by sqrt(error^2 + spread^2). An output of which nothing was held out is
/// calibrated on its fitted errors.
[[nodiscard]] std::vector<Calibration> calibrate(std::span<const Record> records,
                                                 std::span<const HeldOutRun> runs,
                                                 std::size_t outputs);

}  // namespace fovea::learning
