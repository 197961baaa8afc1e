#pragma once

// The stages break ties on node ids. Two graphs that are numbered alike would give away the
// answer, so that its accuracy says nothing of the next pair. Shuffling one of them is enough.

#include "fovea/matching/match.hpp"
#include "matching/generate/shuffle.hpp"

namespace fovea::matching {

/// Whether the ids of one graph are known to say nothing about those of the other.
[[nodiscard]] bool have_unrelated_ids(const Graph& a, const Graph& b);

/// The second graph of a pair under random ids, which do not depend on the number of ranks.
class HiddenOrder {
 public:
  /// Collective.
  HiddenOrder(const Graph& b, const Knowledge& knowledge, std::uint64_t seed);

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const Knowledge& knowledge() const { return knowledge_; }
  /// An answer for those two, in the caller's ids.
  [[nodiscard]] MatchResult revealed(MatchResult result) const;

 private:
  NodeShuffle shuffle_;
  Graph graph_;
  Knowledge knowledge_;
};

}  // namespace fovea::matching
