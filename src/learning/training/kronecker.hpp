#pragma once

// An approximate inverse of the Gauss-Newton matrix. For the matrices [T W b] and [C D d] it is a
// Kronecker product, E[G G'] x E[G'G] / E|G|^2, with G that part of R' times white noise. For all
// other parameters, and for a sparse T, it is diagonal.

#include <span>
#include <vector>

#include "learning/engine/rows.hpp"
#include "learning/training/objective.hpp"

namespace fovea::learning {

class KroneckerPreconditioner {
 public:
  /// Collective.
  KroneckerPreconditioner(Objective& objective, const Network& network);

  /// out = (approximation + damping I)^-1 in.
  void apply(double damping, std::span<const double> in, std::span<double> out) const;

 private:
  struct Factor {
    std::vector<double> values;
    Matrix vectors;  ///< By rows.
    Matrix transposed;
  };
  struct Block {
    std::size_t first;
    Factor rows;
    double prior;
  };

  [[nodiscard]] static Factor factor_of(Matrix symmetric, std::size_t size);
  void apply(const Block& block, double damping, std::span<const double> in,
             std::span<double> out) const;

  const Objective& objective_;
  std::vector<double> diagonal_;
  Factor columns_;  ///< With a trace of 1. Both blocks multiply the signals [u x 1], and share it.
  std::vector<Block> blocks_;
};

}  // namespace fovea::learning
