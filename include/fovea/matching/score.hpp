#pragma once

// How good a matching is. `partners` holds the node of B, or `no_node`, for each row of A that
// this rank owns. No result depends on the rank count.

#include <cstdint>
#include <span>

#include "fovea/core/graph.hpp"

namespace fovea::matching {

/// Self-loops count as edges. If either graph is directed, an undirected edge is two arcs.
struct Score {
  std::int64_t matched = 0;          ///< Nodes of A with a partner.
  std::int64_t edges = 0;            ///< Of A.
  std::int64_t induced_edges = 0;    ///< Of B, between nodes that are partners.
  std::int64_t conserved_edges = 0;  ///< Edges of A whose image is an edge of B.
  double min_weight = 0;             ///< Over conserved edges, the sum of the smaller weight.
  double product = 0;                ///< Likewise, of the two weights' product.

  // Conserved edges as a share of A's edges, of the induced ones, and of both together.
  [[nodiscard]] double edge_correctness() const { return share_of(edges); }
  [[nodiscard]] double induced_conserved() const { return share_of(induced_edges); }
  [[nodiscard]] double s3() const { return share_of(edges + induced_edges - conserved_edges); }

 private:
  [[nodiscard]] double share_of(std::int64_t all) const {
    return all == 0 ? 0 : static_cast<double>(conserved_edges) / static_cast<double>(all);
  }
};

/// Collective on the graphs' communicator. No rank holds more than its rows of either graph.
[[nodiscard]] Score score_matching(const Graph& a, const Graph& b, std::span<const Node> partners);

/// The share of the pairs in `truth` that `partners` has, or 0 if there are none. Collective.
[[nodiscard]] double accuracy(MPI_Comm comm, std::span<const Node> partners,
                              std::span<const Node> truth);

}  // namespace fovea::matching
