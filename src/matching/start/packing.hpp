#pragma once

#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

struct Packing {
  Matching pairs;
  /// For each row of a component that was paired with a copy, the chance that its pair is right;
  /// 0 for the others.
  std::vector<float> confidence;
};

/// For each row, the share of A's components of about its size that have no copy in A; at least
/// a half, since sampling shares a row among its copies.
[[nodiscard]] std::vector<float> originality_of_rows(const LocalProblem& problem);

/// Pairs whole components, which growth cannot reach, in little more than linear time. Those that
/// are copies of each other are paired exactly, whatever `start` says, unless they have a pinned
/// node. Of the rest, those that `start` leaves out are laid side by side in order of size.
/// @param start One entry for each node of A, or empty.
[[nodiscard]] Packing pack_components(const LocalProblem& problem, const Matching& start);

}  // namespace fovea::matching
