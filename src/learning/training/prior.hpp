#pragma once

// Weight decay that sets itself.
//
// A short record is easily learned by heart, even by eight neurons, and held-out stretches between
// fitted ones give that away only in part. So training begins cautiously, under a strong prior. A
// later stage probes a weak one, which clean or plentiful data need, and keeps it only if the
// held-out error falls by more than the added freedom could explain.

#include <span>

#include "learning/training/recipe.hpp"
#include "learning/training/search.hpp"

namespace fovea::learning {

inline constexpr double cautious_prior = 25;
inline constexpr double bold_prior = 1;

/// The prior for a start's next round. Notes the errors that it has measured in the search.
/// Collective on the evaluator.
[[nodiscard]] Prior make_prior(const Recipe& recipe, Evaluator& evaluator,
                               std::span<const Record> lesson, Search& search);

/// Ends a probe: all starts keep what they have found, or all go back.
void judge_probe(std::span<Search> searches);

}  // namespace fovea::learning
