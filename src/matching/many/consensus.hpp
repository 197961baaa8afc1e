// The edges of several graphs between the groups of their nodes, counted. Adding or removing a
// graph does not touch the others. All that is here is collective.
#pragma once

#include <compare>
#include <span>
#include <string>
#include <vector>

#include "fovea/core/graph_assembly.hpp"

namespace fovea::matching {

class Consensus {
 public:
  struct Link {
    Node from;
    Node to;  ///< No less than `from` unless directed.
    EdgeType type;
    std::int32_t support;  ///< Graphs that have it.
    std::int64_t weight;   ///< The sum of theirs, each in 2^-20 of its graph's mean weight.
  };

  /// The graphs must outlive it. It starts with none of them added.
  /// @param groups More than any group's number; it only spreads the links over the ranks.
  Consensus(std::span<const Graph* const> graphs, Node groups);

  /// @param groups For each node of that graph.
  void add(std::size_t graph, std::span<const Node> groups) { merge(graph, groups, 1); }
  void remove(std::size_t graph, std::span<const Node> groups) { merge(graph, groups, -1); }

  /// This rank's, by `from`, `to` and `type`. Earlier ranks have earlier ones.
  [[nodiscard]] std::span<const Link> links() const { return links_; }
  /// The mean over the graphs that have the link, on the scale of their mean weight.
  [[nodiscard]] double weight_of(const Link& link) const;
  /// Whether it is more than one graph's noise. @param sizes Of the groups.
  [[nodiscard]] static bool is_agreed(const Link& link, std::span<const Node> sizes);

  /// The agreed links as a graph. @param ids For each group, its node or `no_node`.
  [[nodiscard]] Graph graph(std::span<const Node> ids, Node nodes,
                            std::span<const Node> sizes) const;

  bool directed = true;
  bool weighted = true;
  std::vector<std::string> type_names;  ///< Of all graphs; empty unless each has types.

 private:
  [[nodiscard]] std::vector<Link> links_of(std::size_t which, std::span<const Node> groups) const;
  void merge(std::size_t graph, std::span<const Node> groups, int sign);

  std::span<const Graph* const> graphs_;
  MPI_Comm comm_;
  Partition owners_;
  std::vector<double> mean_weights_;
  std::vector<Link> links_;
};

}  // namespace fovea::matching
