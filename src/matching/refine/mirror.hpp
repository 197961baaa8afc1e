// A graph with two like halves fits its copy in two ways, and a part of it may have a symmetry of
// its own. No swap leads from one way to another, and a window always prefers the same.
#pragma once

#include "matching/refine/plan.hpp"

namespace fovea::matching::refining {

/// The matching, and what windows over the whole pair find that each avoid all those before them.
/// They are annealed, joined by the best of their parts, and sorted by falling score.
[[nodiscard]] std::vector<Matching> avoiding_matchings(const Workspace& space, const Plan& plan);

/// The share of the first matching's pairs that the second has too.
[[nodiscard]] double shared_share(const Matching& some, const Matching& others);
[[nodiscard]] bool is_one_solution(const Matching& some, const Matching& others);
/// Whether they are one solution, yet differ on a third of the rows.
[[nodiscard]] bool mirrors_a_part(const Matching& some, const Matching& others);

}  // namespace fovea::matching::refining
