#pragma once

#include "fovea/energy/relax.hpp"

namespace fovea {

/// `relax` for an energy whose slopes are known to be right. Collective.
[[nodiscard]] Relaxed descend(const Energy& energy, const Layout& layout,
                              std::span<const double> start, const RelaxOptions& options, Run& run);

/// Keeps back the time that it takes to evaluate and write states of this rank's rows.
void reserve_time_to_write(Run& run, Node rows, std::size_t entries, int solutions = 1);

}  // namespace fovea
