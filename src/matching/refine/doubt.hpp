#pragma once

#include <vector>

#include "matching/grow/prepared_pair.hpp"
#include "matching/task.hpp"

namespace fovea::matching {

/// Marks the owned rows that growth may have got wrong in a way that it cannot judge: doubtful rows
/// with a doubtful neighbour, which may all be wrong together. A doubtful row among sure ones has
/// an exact field already, unless it has so many links that it must have missed its column.
/// Collective.
[[nodiscard]] std::vector<char> entangled_rows(const Task& task, const PreparedPair& pair,
                                               const MatchResult& grown);

}  // namespace fovea::matching
