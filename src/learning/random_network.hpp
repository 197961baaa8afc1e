#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "fovea/learning/network.hpp"

namespace fovea::learning {

/// Standard deviations of a random network's parameters. Those of T, W and C are for a whole row:
/// an entry's is smaller by the root of the row's length.
struct Spreads {
  double weights = 1;
  double input_weights = 1;
  double biases = 0;
  double readout = 1;
  double initial_state = 0;
};

/// Normal parameters about zero, with unit decays and gains.
[[nodiscard]] Network random_network(const Layout& layout, const Spreads& spreads,
                                     std::uint64_t seed);

/// Each neuron listens to `fan_in` different ones: any, or with a `reach` only those that are at
/// most so far away in number. Throws InputError if there are not that many.
[[nodiscard]] std::shared_ptr<const Connections> random_connections(std::size_t neurons,
                                                                    std::size_t fan_in,
                                                                    std::size_t reach,
                                                                    std::uint64_t seed);

}  // namespace fovea::learning
