#pragma once

#include <cstdint>
#include <functional>

#include "fovea/io/qaplib.hpp"
#include "matching/qap/clusters.hpp"
#include "matching/qap/swap_table.hpp"

namespace fovea::qap {

/// The clusters of both matrices of an instance.
struct Clusters {
  ClusterTree facilities;
  ClusterTree locations;

  [[nodiscard]] int movable() const { return facilities.movable() + locations.movable(); }
};

/// Empty if the instance is too large, or unless clusters are widespread in both matrices.
[[nodiscard]] Clusters find_clusters(const QapInstance& instance);

/// Anneals the table's assignment by Metropolis's rule, over exchanges of whole clusters. These
/// step over the barriers that single swaps meet, since a cluster is held together by its own
/// couplings.
/// @param swaps Its length, in the time of single swaps. @return The change of the cost.
std::int64_t anneal_clusters(SwapTable& table, const Clusters& clusters, std::int64_t swaps,
                             Random& random, const std::function<bool()>& interrupted);

}  // namespace fovea::qap
