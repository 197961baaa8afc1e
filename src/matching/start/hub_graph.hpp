#pragma once

#include "matching/graph/local_problem.hpp"
#include "matching/start/search.hpp"

namespace fovea::matching {

/// Where many leaves hang on a few hubs, as users on items, no leaf says anything until its hubs
/// are known. The hubs then form a small dense graph, weighted by the neighbours that they share.
/// @return The sure pairs of that graph's matching; empty if there is no such graph or matching.
[[nodiscard]] Matching pair_by_shared_neighbours(const LocalProblem& problem,
                                                 const SearchOptions& options);

}  // namespace fovea::matching
