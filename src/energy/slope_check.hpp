#pragma once

#include <span>

#include "fovea/dynamics/neuron.hpp"
#include "fovea/energy/energy.hpp"

namespace fovea {

/// Compares an energy's fields with central differences of its shares, at a random state near
/// `start`. Collective; throws InputError, which names a neuron, if they differ.
/// @param start The owned outputs; empty for u = 0.
void check_slopes(const Energy& energy, const Neuron& neuron, std::span<const double> start);

}  // namespace fovea
