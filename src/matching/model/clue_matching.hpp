#pragma once

#include <memory>

#include "matching/evidence/clue.hpp"
#include "matching/task.hpp"

namespace fovea::matching::fitted {

/// The confidence from which a pair that the clues alone have chosen serves as an anchor.
inline constexpr float sure_by_clues = 0.8F;

/// What the user's clues and start say alone, each on its own scale.
struct ClueMatching {
  /// Collective.
  explicit ClueMatching(const Task& task);

  std::unique_ptr<Clue> start;   ///< The user's start, as a prior.
  std::vector<Clue*> clues;      ///< With it.
  MatchResult result;            ///< With a few alternatives; empty if there is no clue.
  bool is_borne_out = false;     ///< Its sure pairs conserve many of the links between them.
  bool conserves_links = false;  ///< Its pairs conserve more than chance would.
  bool is_decisive = false;      ///< That, or it is sure of some pair.
};

}  // namespace fovea::matching::fitted
