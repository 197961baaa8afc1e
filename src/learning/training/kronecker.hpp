#pragma once

// An approximate inverse of the Gauss-Newton matrix. For the matrices [T W b] and [C D d] it is a
// Kronecker product, E[G G'] x E[G'G] / E|G|^2, with G that part of R' times white noise. For all
// other parameters, and for a sparse T, it is diagonal.

#include <functional>
#include <span>

#include "learning/training/objective.hpp"

namespace fovea::learning {

/// out = (approximation + damping I)^-1 in.
using Preconditioner =
    std::function<void(double damping, std::span<const double> in, std::span<double> out)>;

/// Collective. The objective must outlive the result.
[[nodiscard]] Preconditioner kronecker_preconditioner(Objective& objective, const Network& network);

}  // namespace fovea::learning
