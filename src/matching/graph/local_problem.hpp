#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "fovea/core/large_vector.hpp"
#include "fovea/core/partition.hpp"

namespace fovea::matching {

/// The arcs between a node and one neighbour. A weight of 0 means that there is no such arc.
/// An undirected edge has the same weight both ways, and an unweighted arc has weight 1.
struct LinkWeights {
  float out = 1;
  float in = 1;
  bool operator==(const LinkWeights&) const = default;
};

/// A graph held whole, in which two nodes are linked if an arc runs either way between them.
struct LinkGraph {
  LargeVector<std::int64_t> offsets{0};
  LargeVector<Node> neighbours;      ///< Ascending in each row, and never the node itself.
  LargeVector<LinkWeights> weights;  ///< Beside `neighbours`; empty if all are {1, 1}.
  LargeVector<float> loops;          ///< Each node's arc to itself; empty if no node has one.
  /// Equal for nodes that the bonus cannot tell apart. If empty, a bonus tells all nodes apart.
  std::vector<std::uint64_t> bonus_keys;
  bool has_classes = false;  ///< If either graph has, the bonus of some pairs is `forbidden`.

  // Only for a part of a graph. In a region, pinned nodes keep just their links to unpinned ones.
  std::vector<Node> whole_degrees;  ///< Each node's degree in the whole graph.
  Node whole_size = 0;              ///< Nodes of the whole graph.
  std::int64_t whole_links = 0;     ///< The sum of the whole graph's degrees.

  [[nodiscard]] Node size() const { return static_cast<Node>(offsets.size()) - 1; }
  [[nodiscard]] Node degree(Node node) const {
    return static_cast<Node>(offsets[node + 1] - offsets[node]);
  }
  [[nodiscard]] Node whole_degree(Node node) const {
    return whole_degrees.empty() ? degree(node) : whole_degrees[node];
  }
  [[nodiscard]] std::span<const Node> operator[](Node node) const {
    return {neighbours.data() + offsets[node], neighbours.data() + offsets[node + 1]};
  }
  [[nodiscard]] LinkWeights weight(std::int64_t link) const {
    return weights.empty() ? LinkWeights{} : weights[link];
  }
  [[nodiscard]] float loop(Node node) const { return loops.empty() ? 0 : loops[node]; }
};

/// What the clues say of a pair whose classes differ, in nats. No evidence comes near it.
inline constexpr float forbidden = -1e4F;

/// For each node of A, its node of B or `no_node`. No node of B appears twice.
using Matching = std::vector<Node>;

/// For each of B's nodes, its node of A. Empty if `pairs` is.
[[nodiscard]] inline Matching inverted(const Matching& pairs, Node columns) {
  Matching rows(pairs.empty() ? 0 : columns, no_node);
  for (Node row = 0; row < std::ssize(pairs); ++row) {
    if (pairs[row] != no_node) rows[pairs[row]] = row;
  }
  return rows;
}

/// A matching problem that one rank holds whole: a small one, or a region of a large one.
struct LocalProblem {
  LinkGraph a;
  LinkGraph b;
  bool directed = false;  ///< If not, an edge counts once although both of its weights are set.
  Matching pinned;        ///< Pairs that must stay; empty if there are none.

  /// What priors and attributes say of a pair, as a log-likelihood ratio; empty if nothing.
  std::function<float(Node i, Node a)> bonus;
  /// For each node of A, a few nodes of B with a high bonus; empty if there is no bonus.
  std::vector<std::vector<Node>> favoured;

  [[nodiscard]] bool has_classes() const { return a.has_classes || b.has_classes; }
  [[nodiscard]] bool allows(Node row, Node column) const {
    return !has_classes() || bonus(row, column) > forbidden;
  }
};

}  // namespace fovea::matching
