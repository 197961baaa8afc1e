#pragma once

// Factorisations of small dense matrices, stored by rows.

#include <cstddef>

#include <complex>
#include <vector>
#include "learning/engine/rows.hpp"

namespace fovea::learning {

/// A singular matrix gives entries that are not finite.
void invert(std::size_t size, ConstRows matrix, Rows inverse);

/// Replaces each of `count` rows b of `sides` with the x of `matrix` x = b. Returns false if the
/// symmetric `matrix`, which is overwritten, is not positive definite.
[[nodiscard]] bool solve_positive(std::size_t size, Rows matrix, std::size_t count, Rows sides);

/// The eigenvalues of any square matrix; NaN if they cannot be found.
[[nodiscard]] std::vector<std::complex<double>> eigenvalues(std::size_t size, Rows matrix);

}  // namespace fovea::learning
