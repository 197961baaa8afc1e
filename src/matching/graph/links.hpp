#pragma once

#include "fovea/core/graph_matrix.hpp"
#include "matching/graph/const_array.hpp"
#include "matching/graph/sorted.hpp"

namespace fovea::matching {

/// The arcs between a node and one neighbour. A weight of 0 means that there is no such arc.
/// An undirected edge has the same weight both ways, and an unweighted arc has weight 1.
struct LinkWeights {
  float out = 1;
  float in = 1;
  bool operator==(const LinkWeights&) const = default;
};

/// A bit for each class of edge types that an arc has. The bits mean the same in both graphs.
using Layers = std::uint8_t;

/// Which of a graph's properties a matching heeds: those that both graphs have.
struct LinkKind {
  bool directed = false;
  bool weighted = false;
};

/// The arrays of `Links`, while they are written row by row.
struct LinkArrays {
  void end_row() { offsets.push_back(std::ssize(neighbours)); }

  LargeVector<std::int64_t> offsets{0};
  LargeVector<Node> neighbours{};
  LargeVector<LinkWeights> weights{};
  LargeVector<float> loops{};
};

/// The matcher's graph, in which two nodes are linked if an arc runs either way between them. It
/// has this rank's rows; a whole graph, or a region cut out of one, has all rows over
/// MPI_COMM_SELF. Copies share their arrays. All else that is known of links or nodes lies in
/// arrays beside `neighbours` or beside the rows.
class Links {
 public:
  /// A whole graph.
  explicit Links(LinkArrays arrays = {}, bool is_directed = false);
  /// Collective. It borrows from `graph` where it can.
  Links(const Graph& graph, LinkKind kind);

  /// The rows that are here.
  [[nodiscard]] Node size() const { return static_cast<Node>(offsets.size()) - 1; }
  [[nodiscard]] Node degree(Node row) const {
    return static_cast<Node>(offsets[row + 1] - offsets[row]);
  }
  [[nodiscard]] Node whole_degree(Node row) const {
    return whole_degrees.empty() ? degree(row) : whole_degrees[row];
  }
  [[nodiscard]] std::span<const Node> operator[](Node row) const {
    return neighbours.subspan(offsets[row], offsets[row + 1] - offsets[row]);
  }
  /// The link from a row to a node, or -1.
  [[nodiscard]] std::int64_t find(Node row, Node neighbour) const {
    const Node* found = find_sorted((*this)[row], neighbour);
    return found == nullptr ? -1 : found - neighbours.data();
  }
  [[nodiscard]] LinkWeights weight(std::int64_t link) const {
    return weights.empty() ? LinkWeights{} : weights[link];
  }
  [[nodiscard]] float loop(Node row) const { return loops.empty() ? 0 : loops[row]; }

  /// Replaces the arrays, for the same rows.
  void assign(LinkArrays arrays);

  // All three are collective.
  /// The distributed matrix with a 1 for each link. It borrows from these links.
  [[nodiscard]] GraphMatrix adjacency() const { return {comm, rows, offsets, neighbours}; }
  /// The whole graph; an empty one on a rank that does not get it.
  [[nodiscard]] Links gathered(Gather to) const;
  /// The whole graph without weights and loops, once on each node of the machine.
  [[nodiscard]] Links shared(const Machine& machine) const;

  MPI_Comm comm = MPI_COMM_SELF;
  Partition rows;
  bool directed = false;     ///< If not, an edge counts once although both of its weights are set.
  bool has_weights = false;  ///< On any rank.
  bool has_loops = false;
  ConstArray<std::int64_t> offsets;
  ConstArray<Node> neighbours;      ///< Ascending in each row, and never the node itself.
  ConstArray<LinkWeights> weights;  ///< Beside `neighbours`; empty if all are {1, 1}.
  ConstArray<float> loops;          ///< Each node's arc to itself; empty if no node has one.
  /// Equal for nodes that the bonus cannot tell apart. If empty, a bonus tells all nodes apart.
  std::vector<std::uint64_t> bonus_keys;

  /// Only for a whole graph whose types count; see copies/layers.hpp.
  struct {
    ConstArray<Layers> of_arcs;  ///< Beside `neighbours`, for the arcs that leave.
    float kept = 0;              ///< The chance that a conserved arc keeps its type.
  } layers;

  // Only for a part of a graph. In a region, pinned nodes keep just their links to unpinned ones.
  std::vector<Node> whole_degrees;  ///< Each node's degree in the whole graph.
  Node whole_size = 0;              ///< Nodes of the whole graph.
  std::int64_t whole_links = 0;     ///< The sum of the whole graph's degrees.

 private:
  void hold_whole();
};

/// Whether nearly all nodes of a whole graph lie in small components, by a sample.
/// @param small_component By default, one too small to have landmarks.
[[nodiscard]] bool is_dust(const Links& graph, Node small_component = 1000);

/// The chance that a wrong node which shares one neighbour with the right one shares another too,
/// beyond what degrees explain: 0 in random graphs, and high in clustered ones. For a whole graph.
[[nodiscard]] float closure_of(const Links& graph);

}  // namespace fovea::matching
