#pragma once

#include <cstdint>
#include <functional>

#include "core/random.hpp"
#include "matching/qap/cluster_anneal.hpp"
#include "matching/qap/swap_table.hpp"

namespace fovea::qap {

/// Improves `best`, whose cost must be right, by about `swaps` steps of iterated tabu search.
/// If there are clusters, an anneal of them comes first, and it takes twice as long.
/// Stops early if `interrupted` says so. Returns the number of swaps made.
std::int64_t tabu_search(SwapTable& table, const Clusters& clusters, QapAssignment& best,
                         std::int64_t swaps, Random& random,
                         const std::function<bool()>& interrupted);

}  // namespace fovea::qap
