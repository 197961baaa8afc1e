#pragma once

// The pairs that the fit starts from and learns on. None may weigh the evidence that chose it, or
// the fit would learn to repeat itself.

#include <algorithm>
#include <vector>

#include "fovea/core/graph_assembly.hpp"
#include "matching/model/clue_matching.hpp"

namespace fovea::matching::fitted {

/// Fewer seeds than this are not worth holding out.
inline constexpr std::int64_t fewest_fitted_seeds = 12;

/// So many pinned rows let the field spread over a pair. From fewer it may die out.
[[nodiscard]] inline std::int64_t pins_to_spread(Node rows) { return std::max(rows / 32, 50); }

/// All ranks hold the same.
struct Anchors {
  struct Fold {
    std::vector<Edge> pins;
    std::vector<Edge> held_out;  ///< Seeds that it must find by itself; ascending.
  };

  /// Collective. Either answer may be null.
  /// @param by_clues Its sure pairs teach the structure's weights, unless there are many seeds.
  /// @param grown A few of its surest pairs are pinned, if neither seeds nor clues give enough.
  Anchors(const Task& task, const ClueMatching* by_clues, const MatchResult* grown);

  /// The folds, if they run only to outvote each other's mistakes. They then share one's budget.
  [[nodiscard]] int voters() const {
    return seeds_only_test || folds.front().held_out.empty() ? static_cast<int>(folds.size()) : 1;
  }

  std::vector<Edge> seeds;
  /// Sure pairs of the clues, which the first fold must find by the structure alone; ascending.
  std::vector<Edge> masked;
  std::vector<Fold> folds;
  bool must_ignite = false;  ///< From growth's pins, with few seeds to learn from meanwhile.
  /// The clues' pairs conserve too few links to show that the graphs agree at all. False pairs
  /// would confirm each other under the default weights, or under any that a few seeds could fit.
  /// So the structure starts by saying nothing.
  bool rest_on_clues = false;
  /// That, or growth has taken and they are few: the default weights then do better than a fit.
  bool seeds_only_test = false;
};

}  // namespace fovea::matching::fitted
