#pragma once

// The two ways through the stages of a matching. Both are collective.

#include "matching/task.hpp"

namespace fovea::matching {

/// Every rank holds the pair. One grows a matching, and all share out its repair and settling.
[[nodiscard]] MatchResult match_whole(const Task& task);

/// The pair stays partitioned while the matching grows. Ranks then share out its doubtful regions.
[[nodiscard]] MatchResult match_partitioned(const Task& task);

}  // namespace fovea::matching
