#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "matching/graph/links.hpp"

namespace fovea::matching {

/// What the clues say of a pair whose classes differ, in nats. No evidence comes near it.
inline constexpr float forbidden = -1e4F;

/// For each node of A, its node of B or `no_node`. No node of B appears twice.
using Matching = std::vector<Node>;

/// The rows of all ranks that have a partner. Collective.
[[nodiscard]] inline std::int64_t count_pairs(MPI_Comm comm, std::span<const Node> partners) {
  return all_sum<std::int64_t>(comm, std::ssize(partners) - std::ranges::count(partners, no_node));
}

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
  Links a;
  Links b;
  Matching pinned;  ///< Pairs that must stay; empty if there are none.

  /// What priors and attributes say of a pair, as a log-likelihood ratio; empty if nothing.
  std::function<float(Node i, Node a)> bonus;
  /// For each node of A, a few nodes of B with a high bonus; empty if there is no bonus.
  std::vector<std::vector<Node>> favoured;
  bool has_classes = false;  ///< If so, the bonus of some pairs is `forbidden`.
  /// If set, a model that scores the arcs' layers takes this, lest it count their types twice.
  std::function<float(Node i, Node a)> bonus_without_types{};

  [[nodiscard]] bool allows(Node row, Node column) const {
    return !has_classes || bonus(row, column) > forbidden;
  }
};

}  // namespace fovea::matching
