#pragma once

#include <cstdint>
#include <vector>

#include "fovea/io/qaplib.hpp"
#include "fovea/run/run.hpp"

namespace fovea::qap {

/// Where one matrix is sparse, a cheap assignment lays its entries on the smallest ones of the
/// other, and that is a matching of two sparse graphs. Collective.
/// @return The locations that the matcher gives; empty if the instance has no such structure.
[[nodiscard]] std::vector<int> sparse_start(const QapInstance& instance, std::uint64_t seed,
                                            Run& run);

}  // namespace fovea::qap
