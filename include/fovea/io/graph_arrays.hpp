#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <span>
#include <variant>

#include "fovea/io/graph_file.hpp"

namespace fovea {

using Indices = std::variant<std::span<const std::int32_t>, std::span<const std::int64_t>>;

/// Views of one rank's share of a graph: compressed sparse rows (`offsets` and `targets`), or
/// edges (`sources` and `targets`). One rank may pass everything. A rank's rows follow those of
/// the ranks before it, and its edges may be any.
struct GraphArrays {
  std::int64_t nodes = 0;  ///< Of the whole graph. Rank 0's counts, as does its `directed`.
  Indices offsets{};       ///< Where in `targets` each row starts, then the end.
  Indices sources{};
  Indices targets{};
  std::span<const double> weights{};  ///< Beside `targets`, or empty. In rows, 0 is no edge.
  std::span<const EdgeType> types{};  ///< Likewise; places in `type_names`.
  StringList type_names{};
  StringList names{};  ///< Of all nodes, on each rank that has edges. If empty, they are 0, 1, ...
  /// If unset, rows are directed unless they are symmetric, and edges count as in an edge list.
  std::optional<bool> directed{};
};

/// The graph that a file with these edges would give. By default, unnamed nodes keep their numbers.
/// Collective; throws InputError on all ranks for an index out of range or a weight that is not
/// finite. The arrays are not needed afterwards.
[[nodiscard]] NamedGraph make_graph(MPI_Comm comm, const GraphArrays& arrays,
                                    const GraphReadOptions& options = {.keep_numbering = true});

}  // namespace fovea
