#pragma once

#include <span>

#include "fovea/core/exact_sum.hpp"

namespace fovea {

/// The sum of all ranks' terms, whichever rank holds which. Collective.
[[nodiscard]] inline double exact_sum(MPI_Comm comm, std::span<const double> terms) {
  ExactSum sum;
  for (const double term : terms) sum.add(term);
  return sum.total(comm);
}

}  // namespace fovea
