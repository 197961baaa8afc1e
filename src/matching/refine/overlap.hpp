#pragma once

#include "matching/copies/relatedness.hpp"
#include "matching/grow/prepared_pair.hpp"

namespace fovea::matching {

/// Of a partitioned pair, from a sample of the rows. Collective.
/// @param partners, seeds Of the owned rows; `seeds` may be empty.
[[nodiscard]] Overlap measure_overlap(const PreparedPair& pair, std::span<const Node> partners,
                                      std::span<const Node> seeds);

}  // namespace fovea::matching
