#pragma once

#include <algorithm>
#include <tuple>

#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// Puts a result's alternatives in order, without the partners, and keeps `top` - 1 for each row.
inline void tidy_alternatives(MatchResult& result, int top) {
  auto& all = result.alternatives;
  std::ranges::sort(all, [](const Alternative& x, const Alternative& y) {
    return std::tie(x.row, y.probability, x.column) < std::tie(y.row, x.probability, y.column);
  });
  Node row = no_node;
  int kept = 0;
  std::size_t end = 0;
  for (const Alternative one : all) {
    if (one.row != row) kept = 0;
    row = one.row;
    if (one.column != result.partners[row] && ++kept < top) all[end++] = one;
  }
  all.resize(end);
}

}  // namespace fovea::matching
