#pragma once

// Weight decay that sets itself.
//
// A short record is easily learned by heart, even by eight neurons, and held-out stretches between
// fitted ones give that away only in part. So training begins cautiously, under a strong prior. A
// later stage probes a weak one, which clean or plentiful data need, and keeps it only if the
// held-out error falls by more than the added freedom could explain.

#include <span>

#include "learning/training/candidate.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {

inline constexpr double strong_prior = 25;
inline constexpr double weak_prior = 1;

/// The prior for a start's next round. Notes the errors that it has measured in the candidate.
/// Collective on the evaluator.
[[nodiscard]] Prior make_prior(const TrainingSetup& setup, Evaluator& evaluator,
                               std::span<const Record> training_records, Candidate& candidate);

/// By what factor a start's mean square error could differ from another's for its freedom alone.
[[nodiscard]] double explained_gain(const Candidate& candidate);

/// Ends a probe: all starts keep what they have found, or all go back.
void judge_probe(std::span<Candidate> candidates);

}  // namespace fovea::learning
