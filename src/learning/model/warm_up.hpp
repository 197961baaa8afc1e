#pragma once

#include <vector>

#include "fovea/learning/evaluator.hpp"
#include "fovea/learning/model.hpp"

namespace fovea::learning {

/// The most probable initial state of a member, given the targets of a short record and taking
/// the member's typical states for a sample of a normal distribution. Collective.
[[nodiscard]] std::vector<double> warm_up_state(Evaluator& evaluator, const Member& member,
                                                const Record& record);

}  // namespace fovea::learning
