#pragma once

#include <cstdint>
#include <span>

#include "energy/spins/ising_model.hpp"

namespace fovea::spins {

/// Genetic renormalisation (Houdayer and Martin, 1999). Neighbours that keep their relative sign in
/// `best` and all `others` are joined into one spin, and the small model of those is annealed. That
/// finds what no merge of two states can: a region whose border takes parts from several.
/// `best` never gets worse. /// @param model Whole on this rank. @param others At most 32.
/// @param sweeps The most work, in sweeps of `model`.
void recombine(const IsingModel& model, Spins& best, std::span<const Spins> others, double sweeps,
               std::uint64_t key);

}  // namespace fovea::spins
