// Matching three or more graphs into groups of nodes that are the same thing.
#pragma once

#include <span>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// For each graph, the group of each of its nodes or `no_node`, whole on every rank. Groups count
/// from 0, and none has two nodes of one graph.
using Groups = std::vector<std::vector<Node>>;

struct GroupKnowledge {
  Groups seeds{};                        ///< Kept as given; may be empty.
  std::vector<Attributes> attributes{};  ///< For each graph, with the same columns; may be empty.
};

struct GroupResult {
  Groups groups;  ///< Every node has one. They are numbered in the order of their first nodes.
  /// Beside `groups`: the probability that the node belongs with the others; 0 for a node alone.
  std::vector<std::vector<float>> confidence;
  Node count = 0;
  std::vector<int> unrelated{};  ///< Graphs that share no more with the others than chance gives.
  bool converged = true;
};

/// Matches each graph against the consensus of the others, so that the cost is linear in their
/// number. Direction, weights and types count if all graphs have them.
///
/// Collective on `run.comm()`, which the graphs must share. Without a time limit, the answer does
/// not depend on the number of ranks.
[[nodiscard]] GroupResult match_many(std::span<const Graph* const> graphs,
                                     const GroupKnowledge& knowledge, const MatchOptions& options,
                                     Run& run);

/// The peak memory of reading the graphs and matching them. Collective.
[[nodiscard]] MemoryNeed memory_to_match_many(std::span<const Graph* const> graphs,
                                              const MatchOptions& options);

/// Of the pairs of nodes that share a group in `truth`, the share that do so in `groups`.
[[nodiscard]] double group_accuracy(const Groups& groups, const Groups& truth);

}  // namespace fovea::matching
