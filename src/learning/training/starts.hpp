#pragma once

#include <span>
#include <vector>

#include "learning/linear/vector_fitting.hpp"
#include "learning/training/setup.hpp"

namespace fovea::learning {

/// The network that a start begins with: the next of `setup.firsts` or of the model to go on from,
/// or else a random one. It is whole.
[[nodiscard]] Network first_network(const TrainingSetup& setup, std::span<const Record> records,
                                    std::size_t start);

/// A network that runs as a linear model does, on its first neurons. The others listen, but are
/// not yet heard.
[[nodiscard]] Network network_like(const LinearModel& model, const TrainingSetup& setup,
                                   std::size_t start);

/// A network whose outputs are the mean of those of `parts`, which lie side by side in it. Neurons
/// that are left over listen, but are not yet heard.
[[nodiscard]] Network network_of_parts(std::span<const Network> parts, const TrainingSetup& setup,
                                       std::size_t start);

}  // namespace fovea::learning
