#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"

namespace fovea {

/// A relation or layer, counted from 0.
using EdgeType = std::int32_t;

/// The types of a graph's edges. Two nodes may be joined by edges of several types, which share
/// one entry of the graph; its weight is the sum of theirs.
struct EdgeTypes {
  /// For each type, on all ranks; empty if the graph has no types.
  std::vector<std::string> names{};
  LargeVector<std::int64_t> offsets{};  ///< Where each entry's types start, then the end.
  LargeVector<EdgeType> types{};        ///< Ascending in each entry, without repeats.
  LargeVector<double> weights{};        ///< Beside `types`, if the graph is weighted.
};

/// A sparse graph or square matrix whose rows are partitioned across ranks.
///
/// An undirected edge is in the rows of both of its ends, and a loop once in its own. A directed
/// edge is in the row of its source. No row holds a neighbour twice.
struct Graph {
  MPI_Comm comm = MPI_COMM_SELF;
  Partition rows;
  bool directed = false;
  bool weighted = false;
  LargeVector<std::int64_t> offsets{0};  ///< Where each owned row starts, then the end.
  LargeVector<Node> neighbours;          ///< Global ids, ascending in each row.
  LargeVector<double> weights;           ///< Beside `neighbours`, if `weighted`.
  EdgeTypes types{};
  /// Set if the ids are places in a sort by a hash of the nodes' names, with this salt.
  std::optional<std::uint64_t> salt{};

  [[nodiscard]] bool typed() const { return !types.names.empty(); }
  [[nodiscard]] Node nodes() const { return rows.total(); }

  // `row` counts from this rank's first.
  [[nodiscard]] Node degree(Node row) const {
    return static_cast<Node>(offsets[row + 1] - offsets[row]);
  }
  [[nodiscard]] std::span<const Node> neighbours_of(Node row) const {
    return std::span(neighbours).subspan(offsets[row], degree(row));
  }
  [[nodiscard]] double weight(std::int64_t entry) const { return weighted ? weights[entry] : 1.0; }
};

/// The whole graph on every rank, over MPI_COMM_SELF. Collective.
[[nodiscard]] Graph replicate(const Graph& graph);

}  // namespace fovea
