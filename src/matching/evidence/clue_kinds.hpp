#pragma once

// The kinds of clue. All makers are collective, and the links must outlive the clue.

#include <memory>

#include "fovea/matching/knowledge.hpp"
#include "matching/evidence/clue.hpp"
#include "matching/graph/links.hpp"

namespace fovea::matching::fitted {

/// The pair that the clues are about.
struct ClueContext {
  Machine machine;
  const Links& a;
  const Links& b;
};

/// Scores of pairs. Of a pair that is scored twice, the higher score counts.
[[nodiscard]] std::unique_ptr<Clue> make_prior_clue(const ClueContext& pair,
                                                    std::span<const Prior> any);

/// Some numeric columns of the attributes, taken as one vector.
[[nodiscard]] std::unique_ptr<Clue> make_vector_clue(const ClueContext& pair, const Attributes& a,
                                                     const Attributes& b,
                                                     std::span<const int> columns);

/// A text for each owned node, compared by its letter pairs and triples.
[[nodiscard]] std::unique_ptr<Clue> make_text_clue(const ClueContext& pair, const StringList& a,
                                                   const StringList& b);

}  // namespace fovea::matching::fitted
