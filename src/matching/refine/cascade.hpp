#pragma once

#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {

/// A swap that takes along what hangs from the two rows: neighbours whose arcs it broke follow
/// them, and theirs in turn. This exchanges whole branches, cliques and components, which single
/// swaps could only do through states that lose many edges.
class Cascade {
 public:
  explicit Cascade(Pairing& pairing);

  /// Draws how far the next attempt may go, and says whether that leaves this swap a chance.
  [[nodiscard]] bool choose_limits(Node row, Node column, Random& random);
  /// Moves `row` to `column` and lets others follow until the score has changed by at least
  /// `needed`. If it never does, all is put back.
  void attempt(Node row, Node column, FixedScore needed, Random& random);

 private:
  [[nodiscard]] bool can_move(Node row) const;
  [[nodiscard]] Node best_opening(ArcKey follower, Random& random);
  [[nodiscard]] bool pull_followers(Node leader, Random& random);
  void move(Node row, Node column);

  Pairing* pairing_;
  const Model* model_;
  std::vector<std::uint64_t> placed_in_;  // the last attempt that chose each row's column
  std::uint64_t attempt_ = 0;
  std::vector<Node> leaders_;
  std::vector<ArcKey> followers_;
  std::vector<ArcKey> openings_;
  int tolerance_ = 0;  // conserved arcs that a row may give up to follow
  int moves_left_ = 0;
  FixedScore goal_ = 0;
  FixedScore lowest_score_ = 0;  // a score from which there is no way back up
};

}  // namespace fovea::matching::refining
