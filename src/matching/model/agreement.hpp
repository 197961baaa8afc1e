#pragma once

#include <limits>
#include <span>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "matching/task.hpp"

namespace fovea::matching {

/// Enough to fit some sixty weights.
inline constexpr std::int64_t most_anchors = 1500;

/// Both ends of a link must be right, so this share of conserved links takes pairs of which at
/// least half are.
inline constexpr double least_kept_by_true_pairs = 0.25;

/// For each owned row, its partner if that has at least the given confidence, or `no_node`.
[[nodiscard]] std::vector<Node> sure_partners(const MatchResult& result, float least_confidence);

/// The pairs of all ranks' rows, ascending, on every rank. Collective.
/// @param most If there are more, this many are taken at even steps.
[[nodiscard]] std::vector<Edge> gather_anchors(
    const Links& a, std::span<const Node> partners,
    std::int64_t most = std::numeric_limits<Node>::max());

/// How well some pairs conserve their links to the matched nodes around them.
class Agreement {
 public:
  /// Collective. @param tested The same on all ranks.
  /// @param partners Of the owned rows: those whose links count.
  Agreement(const Task& task, std::span<const Edge> tested, std::span<const Node> partners);
  /// Tests a sample of the partners themselves.
  Agreement(const Task& task, std::span<const Node> partners)
      : Agreement(task, gather_anchors(task.a, partners, most_anchors), partners) {}

  /// The share of the links that is conserved, on the side that has fewer.
  [[nodiscard]] double kept() const;
  /// Whether their degrees and conserved links vary no more than those of noisy copies do. With
  /// weights, which that model uses better than the fitted field does, it is enough that many links
  /// are conserved.
  /// @param surest Those of the pairs that are hardly ever wrong. If they show that one graph has
  /// lost no link, the others vary only by their mistakes.
  [[nodiscard]] bool is_copy_like(const Agreement& surest) const;
  /// Whether far more links are conserved than with the columns shuffled.
  [[nodiscard]] bool beats_chance() const;
  /// Whether there are enough links that true pairs would beat chance.
  [[nodiscard]] bool can_tell() const;
  /// The pairs that conserve no link, though pairs that keep this share of theirs surely would.
  [[nodiscard]] std::int64_t contradicted(double kept_share) const;

 private:
  struct Counts {
    std::int64_t degree_a = 0;
    std::int64_t degree_b = 0;
    std::int64_t in_a = 0;  ///< Links to matched nodes.
    std::int64_t in_b = 0;
    std::int64_t conserved = 0;
    std::int64_t by_chance = 0;  ///< Conserved at the next pair's column.
  };

  /// Whether the pairs' degrees differ no more than if each link were lost independently.
  [[nodiscard]] bool has_like_degrees() const;
  /// The variance of a pair's conserved links, over the binomial one.
  [[nodiscard]] double dispersion() const;

  std::vector<Counts> pairs_;
  Counts all_;
  bool is_weighted_;
};

}  // namespace fovea::matching
