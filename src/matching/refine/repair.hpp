#pragma once

// Stage 2. Lanes try changes to one shared matching at the same time, and ranks share out the
// lanes. Each lane's random numbers and budget follow from its number alone.

#include <cstdint>
#include <functional>
#include <vector>

#include "matching/refine/likelihood.hpp"
#include "matching/refine/sampler.hpp"

namespace fovea::matching::refining {

/// What all phases of a refinement work with.
struct Workspace {
  MPI_Comm comm;
  Pairing* pairing;
  Sampler* sampler;
  std::uint64_t key;  ///< For the random numbers of this phase.
};

/// Anneals copies of the whole matching by swaps, and keeps the parts that gain. Collective.
void polish(const Workspace& space, int lanes, const Cooling& cooling);

/// How far a repair has come; with the matching, all that it needs to go on.
struct RepairProgress {
  /// What one way of rematching a patch has cost, and gained in typical edges, of late.
  struct Yield {
    double work = 0;
    double gain = 0;
  };
  std::int64_t rounds = 0;
  std::int64_t work = 0;
  std::int64_t work_at_last_gain = 0;
  std::int64_t window = 0;  ///< Real neurons in the last round.
  Yield dense;
  Yield thermal;
};

struct RepairPlan {
  std::int64_t work = 0;
  std::int64_t patience = 0;  ///< Work without a gain after which to stop.
  int tries = 0;              ///< Windows that a site may sit in for nothing.
  /// Windows then cover a third of the pair at most, since a larger one may leave for a rival.
  bool keeps_solution = false;
};

/// Jumps dense windows to the frustrated sites until none is left, or no window helps. Collective.
/// @param tried For each site, the windows that it has sat in; empty at the start.
/// @param go_on Collective; called after each round.
void repair(const Workspace& space, const Noise& noise, const RepairPlan& plan,
            RepairProgress& progress, std::vector<std::uint8_t>& tried,
            const std::function<bool()>& go_on);

/// Whether a dense window may cover the whole pair.
[[nodiscard]] bool fits_one_window(const Model& model);

/// Whether it may, and should: where both graphs lose many arcs, or some nodes lose most, growth
/// goes astray and nothing outside a window is worth holding still.
[[nodiscard]] bool fits_loosely(const Model& model, const Noise& noise);

}  // namespace fovea::matching::refining
