#pragma once

#include "matching/refine/cut.hpp"

namespace fovea::matching {

/// A region as a problem of its own. Its nodes are numbered in the order of their global ids.
struct RegionProblem {
  /// @param region One of those that this rank is to solve.
  RegionProblem(const Task& task, const Regions& regions, Node region);

  std::vector<Member> rows;
  std::vector<Member> columns;
  LocalProblem problem;
  Matching start;  ///< The partners that the rows came with.
};

}  // namespace fovea::matching
