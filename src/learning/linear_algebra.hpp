#pragma once

// Factorisations of small dense matrices, stored by rows.

#include <cstddef>

#include "learning/engine/rows.hpp"

namespace fovea::learning {

/// A singular matrix gives entries that are not finite.
void invert(std::size_t size, ConstRows matrix, Rows inverse);

/// Replaces each of `count` rows b of `sides` with the x of `matrix` x = b. Returns false if the
/// symmetric `matrix`, which is overwritten, is not positive definite.
[[nodiscard]] bool solve_positive(std::size_t size, Rows matrix, std::size_t count, Rows sides);

}  // namespace fovea::learning
