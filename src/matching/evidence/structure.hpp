#pragma once

// The kinds of evidence that the graphs themselves give. All makers are collective, and what they
// are given must outlive the evidence. `survival` must be counted before the evidence listens.

#include <memory>

#include "matching/evidence/clue.hpp"
#include "matching/evidence/survival.hpp"

namespace fovea::matching::fitted {

/// The links that a pair would conserve and lose, given the neighbours' beliefs.
/// @param width How many columns it proposes to a row.
[[nodiscard]] std::unique_ptr<Evidence> make_link_evidence(const LabelledPair& pair,
                                                           const Survival& survival, int width);

/// How alike two nodes' surroundings are, up to two links away, in the partners that they hold.
[[nodiscard]] std::unique_ptr<Evidence> make_two_hop_evidence(const LabelledPair& pair, int width);

/// How alike two nodes' triangles and their neighbours' degrees are.
[[nodiscard]] std::unique_ptr<Evidence> make_shape_evidence(const LabelledPair& pair);

/// How alike the labels of two nodes' links are, in the other graph's terms.
[[nodiscard]] std::unique_ptr<Evidence> make_label_profile_evidence(const LabelledPair& pair,
                                                                    const Survival& survival);

/// Whether the types of the links that these pairs conserve depend on each other, or are too few to
/// tell. @param partners Of the owned rows.
[[nodiscard]] bool do_types_correspond(const LabelledPair& pair, std::span<const Node> partners);

/// Of the labels of the links that these pairs conserve. @param partners Of the owned rows.
[[nodiscard]] double mean_survival(const LabelledPair& pair, std::span<const Node> partners);

/// The same likeness as a clue that is fixed, for a model that does not heed types itself. Null if
/// the types of conserved links are independent. It does not need the pair to last.
/// @param partners Of the owned rows: the pairs that show which type is which.
[[nodiscard]] std::unique_ptr<Clue> make_type_clue(const LabelledPair& pair,
                                                   std::span<const Node> partners);

}  // namespace fovea::matching::fitted
