#pragma once

// What PETSc's log, the one that -log_view prints, holds of this rank.

#include <map>
#include <string>
#include <string_view>

namespace fovea {

struct EventCost {
  double calls = 0;
  double seconds = 0;
  double flops = 0;
};
using EventCosts = std::map<std::string, EventCost>;

inline constexpr int main_stage = 0;

/// PETSc counts events only from here on, or under -log_view.
void start_event_log();

/// The stage of this name. PETSc keeps its stages from run to run.
[[nodiscard]] int log_stage(std::string_view name);

/// The events that have been called in a stage since `earlier` was taken.
[[nodiscard]] EventCosts events_in(int stage, const EventCosts& earlier = {});

}  // namespace fovea
