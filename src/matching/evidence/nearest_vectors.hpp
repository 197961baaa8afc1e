#pragma once

#include "matching/evidence/clue_kinds.hpp"
#include "matching/evidence/embedding.hpp"

namespace fovea::matching::fitted {

/// For each owned row, the columns of highest cosine, by an inverted file (Sivic and Zisserman,
/// 2003): k-means cuts the m columns into sqrt(m) cells, and a row reads its nearest cells until it
/// has seen a few thousand columns. Unlike a graph index, it does not depend on the order of
/// insertion, and so not on the ranks. Collective.
[[nodiscard]] std::vector<Hits> nearest_vectors(const ClueContext& pair, const EmbeddedPair& nodes);

}  // namespace fovea::matching::fitted
