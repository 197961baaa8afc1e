#pragma once

#include <vector>

#include "matching/refine/marginals.hpp"
#include "matching/refine/refine.hpp"

namespace fovea::matching::refining {

/// The matching with the most rows that can be expected to be right. Among those about as good,
/// it stays close to `likeliest` and keeps edges.
[[nodiscard]] Matching decode(Model model, const Symmetry& symmetry, const Marginals& marginals,
                              const Matching& likeliest, std::uint64_t key);

/// For each row, the probability of its partner; 0 where it has none.
/// @param trust Scales the rows that are paired by elimination.
[[nodiscard]] std::vector<float> rate_partners(const Model& model, const Marginals& marginals,
                                               const Matching& partner, float trust = 1);

/// For each row, up to `count` likely columns other than its partner.
[[nodiscard]] std::vector<Alternative> list_alternatives(const Symmetry& symmetry,
                                                         const Marginals& marginals,
                                                         const Matching& partner, int count);

}  // namespace fovea::matching::refining
