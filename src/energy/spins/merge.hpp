#pragma once

#include <functional>
#include <span>

#include "energy/spins/ising_model.hpp"

namespace fovea::spins {

/// Takes from each of some replicas, in turn, what is better there. The spins in which two states
/// differ fall into connected regions that do not act on each other, so each is flipped if that
/// does not raise the energy; the same is then done with the replica's mirror image.
/// DifferingClusters that touch another chunk stay as they are, which lets every chunk be merged by
/// itself.
///
/// @param go_on Asked now and then, on this rank alone, whether there is time for more.
void merge(const IsingModel& model, Spins& best, const Replicas& others, std::span<const int> lanes,
           const std::function<bool()>& go_on);

}  // namespace fovea::spins
