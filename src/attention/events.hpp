#pragma once

#include "fovea/core/petsc_event.hpp"

namespace fovea {

struct SchedulerEvents {
  LogEvent choose{"WindowChoose"};
  LogEvent load{"WindowLoad"};
  LogEvent commit{"WindowCommit"};
};

/// The first call registers them, so all ranks make it before only some of them attend.
const SchedulerEvents& scheduler_events();

}  // namespace fovea
