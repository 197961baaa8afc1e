#pragma once

#include "fovea/core/graph.hpp"

namespace fovea {

struct Edge {
  Node from = 0;
  Node to = 0;
};

/// One rank's share of a graph's edges, whichever ranks will own them.
struct EdgeList {
  LargeVector<Edge> edges;
  LargeVector<double> weights;  ///< Beside `edges`; empty on all ranks if there are none.
};

/// What becomes of the weights of an edge that is given more than once. Without weights, such an
/// edge counts once.
enum class Repeats { sum, keep_largest };

/// Ranks' rows start at multiples of this, so that a block of attention has one owner.
inline constexpr Node row_block = 16;

struct AssemblyOptions {
  bool directed = false;  ///< If not, each edge is given once, either way round.
  Repeats repeats = Repeats::sum;
  Node block = row_block;
};

/// Sends edges to the owners of their rows, which are balanced by work. The graph does not
/// depend on the edges' order, nor on which rank held them. Collective.
[[nodiscard]] Graph assemble_graph(MPI_Comm comm, Node nodes, EdgeList list,
                                   const AssemblyOptions& options = {});

}  // namespace fovea
