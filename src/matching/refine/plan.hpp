#pragma once

#include "matching/refine/marginals.hpp"
#include "matching/refine/refine.hpp"

namespace fovea::matching::refining {

/// The first chains look at every row, and tell the others where to look.
inline constexpr int scouting_chains = 2;

/// How a refinement divides its work. Work is counted and never timed, so answers repeat.
struct Plan {
  Cooling quenching;
  Cooling polishing;
  int polishing_lanes = 1;
  RepairPlan repair;
  int chains = 1;
  bool is_cut = false;      ///< By the time limit.
  double nested_share = 1;  ///< Of the work, if only one graph has lost arcs.
  double loose_extra = 0;   ///< The chains' further work if the fit is loose, against their own.
  ChainPlan chain;          ///< Without its temperatures.
};

/// @param seconds What a time limit leaves; the plan shrinks so that every stage gets its turn.
[[nodiscard]] Plan make_plan(const Model& model, const RefineOptions& options, double seconds);

/// The plan's repair, for the noise that the matching shows.
[[nodiscard]] RepairPlan repair_plan(const Plan& plan, const Noise& noise);
/// The plan's chain, for that noise and a temperature in typical edges.
[[nodiscard]] ChainPlan chain_plan(const Plan& plan, const Noise& noise, double wanted);

}  // namespace fovea::matching::refining
