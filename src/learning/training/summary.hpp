#pragma once

// What training tells its user, before and after.

#include <span>

#include "learning/training/candidate.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {

void describe_setup(const TrainingSetup& setup, std::size_t trials, std::size_t starts, Run& run);

/// Checks the gradient of the first start on the opening of the data. Collective.
void check_first_gradient(const TrainingSetup& setup, std::span<const Record> records, Run& run);

/// @param finalists The starts of the last stage, the best first.
/// @param chosen Those that went into the model.
void report_candidates(const TrainingSetup& setup, std::span<const Candidate::Progress> finalists,
                       std::span<const Candidate::Progress> chosen, Run& run);

}  // namespace fovea::learning
