#pragma once

// What PETSc's log, the one that -log_view prints, holds of this rank.

#include <map>
#include <string>

namespace fovea {

struct EventCost {
  double calls = 0;
  double seconds = 0;
  double flops = 0;
};
using EventCosts = std::map<std::string, EventCost>;

/// PETSc counts events only from here on, or under -log_view.
void start_event_log();

/// The time spent in a stage that is not the current one, without the stages inside it.
[[nodiscard]] double seconds_in(int stage);

/// The events that have been called in a stage.
[[nodiscard]] EventCosts events_in(int stage);

}  // namespace fovea
