#pragma once

#include <optional>
#include <string>

#include "fovea/energy/relax.hpp"

namespace fovea {

/// Why a variable of this domain cannot take this value; nothing if it can.
[[nodiscard]] std::optional<std::string> fault_of_value(double value, Domain domain,
                                                        const Neuron& neuron);

/// The owned neurons' values in `options.start`; empty if no rank has a start. Collective.
/// Throws InputError unless they are a state of this problem.
[[nodiscard]] LargeVector<double> start_by_neuron(const Quadratic& problem,
                                                  const RelaxOptions& options);

}  // namespace fovea
