#pragma once

#include <vector>

#include "fovea/core/graph.hpp"

namespace fovea {

struct Edge {
  Node from = 0;
  Node to = 0;
};

/// One rank's share of a graph's edges, whichever ranks will own them.
struct EdgeList {
  LargeVector<Edge> edges;
  LargeVector<double> weights;            ///< Beside `edges`; empty on all ranks if there are none.
  LargeVector<EdgeType> types{};          ///< Likewise.
  std::vector<std::string> type_names{};  ///< The same on all ranks.
};

/// An edge's type takes 16 bits of the key by which edges are sorted.
inline constexpr std::size_t most_edge_types = 1 << 16;

/// What becomes of the weights of an edge that is given more than once. Without weights, such an
/// edge counts once. Edges of different types are neither repeats nor mirrors of each other.
enum class Repeats { sum, keep_largest };

/// What it means that a pair is listed both ways round, in a graph not known to be directed.
enum class Mirrors {
  repeat,               ///< The edge is given twice.
  one_edge,             ///< The edge is given once, unless some pair's two weights differ.
  directed_if_unequal,  ///< As `one_edge`, but weights that differ make the graph directed.
  directed_unless_all,  ///< The graph is directed unless every edge has an equal mirror.
};

/// Ranks' rows start at multiples of this, so that a block of attention has one owner.
inline constexpr Node row_block = 16;

struct AssemblyOptions {
  bool directed = false;  ///< If not, each edge is given once, either way round.
  Repeats repeats = Repeats::sum;
  Mirrors mirrors = Mirrors::repeat;
  Node block = row_block;
};

/// How the edges were listed. Mirrors are sought only if the options do not say `directed`.
struct EdgeCensus {
  struct Finding {
    std::int64_t count = 0;
    Edge example{};
  };
  Finding repeats;                         ///< Further listings of an edge in the same direction.
  Finding mirrored;                        ///< Pairs listed both ways round.
  Finding unequal;                         ///< Those of them whose two weights differ.
  Finding one_way;                         ///< Pairs listed one way round, other than loops.
  std::int64_t loops = 0;                  ///< Nodes that have one.
  std::vector<std::size_t> repeat_places;  ///< Of the example, in this rank's list; at most two.
};

/// Sends edges to the owners of their rows, which are balanced by work. The graph does not
/// depend on the edges' order, nor on which rank held them. Collective.
[[nodiscard]] Graph assemble_graph(MPI_Comm comm, Node nodes, EdgeList list,
                                   const AssemblyOptions& options = {},
                                   EdgeCensus* census = nullptr);

}  // namespace fovea
