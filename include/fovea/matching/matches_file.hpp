#pragma once

#include <string>

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::matching {

/// Writes `a,b,confidence`, one row for each node of A, whole or not at all. With `ranked` there
/// is a column `rank` too, and a row for each alternative. With `numbered` there is a column
/// `solution`, which is 1 for the answer, and the rows of each rival follow. Collective.
void write_matches(const std::string& path, const NamedGraph& a, const NamedGraph& b,
                   const MatchResult& result, bool ranked = false, bool numbered = false);

}  // namespace fovea::matching
