#pragma once

#include "matching/graph/disjoint_sets.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// The connected components of a graph, or of the nodes for which `is_member` holds.
struct Components {
  explicit Components(const Links& graph) : Components(graph, [](Node) { return true; }) {}

  template <class IsMember>
  Components(const Links& graph, IsMember is_member) : root(graph.size()), sizes(graph.size()) {
    DisjointSets sets(graph.size());
    for (Node node = 0; node < graph.size(); ++node) {
      for (const Node other : graph[node]) {
        if (other < node && is_member(node) && is_member(other)) sets.unite(node, other);
      }
    }
    for (Node node = 0; node < graph.size(); ++node) ++sizes[root[node] = sets.root(node)];
  }

  [[nodiscard]] Node size_at(Node node) const { return sizes[root[node]]; }

  LargeVector<Node> root;   ///< For each node, the first node of its component.
  LargeVector<Node> sizes;  ///< By root.
};

}  // namespace fovea::matching
