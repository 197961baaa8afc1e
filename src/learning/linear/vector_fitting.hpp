#pragma once

// Linear models by vector fitting in the time domain, which is the Steiglitz-McBride iteration in a
// basis of partial fractions. With the filters f_j = 1 / (s - p_j), least squares on
//
//     y = sum_j a_j f_j x + D x + d + sum_j c_j f_j y + free responses
//
// give better poles: the zeros of 1 - sum_j c_j f_j. Where they rest, c = 0, and what is left is
// the error of a free run.

#include <complex>
#include <span>
#include <vector>

#include "fovea/learning/network.hpp"
#include "fovea/learning/record.hpp"
#include "fovea/learning/scheme.hpp"
#include "learning/statistics.hpp"

namespace fovea::learning {

/// w' = pole w + input_weights . x, which adds Re(readout w) to the outputs.
struct Mode {
  std::complex<double> pole;  ///< If it is not real, the mode has two states.
  std::vector<std::complex<double>> input_weights{};
  std::vector<std::complex<double>> readout{};
  std::complex<double> start{};  ///< w at the beginning of the first record.
  double state_square = 0;       ///< The means of |w|^2 and of |w'|^2.
  double rate_square = 0;

  [[nodiscard]] std::size_t states() const { return pole.imag() > 0 ? 2 : 1; }
};

struct LinearModel {
  std::size_t order = 0;  ///< The number of states.
  std::vector<Mode> modes{};
  std::vector<double> direct{};  ///< [D d] by rows.
  ErrorSummary errors{};
  double freedom = 0;  ///< The number of values that were fitted.
};

enum class Feedthrough { fitted, none };

/// A stable model of the records, each of which may start from any state. Its variance is not
/// finite if none was found. @param layout Gives the numbers of inputs and outputs.
[[nodiscard]] LinearModel fit_linear_model(std::span<const Record> records, const Layout& layout,
                                           const Scheme& scheme, std::size_t order,
                                           Feedthrough feedthrough);

}  // namespace fovea::learning
