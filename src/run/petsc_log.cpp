#include "run/petsc_log.hpp"

#include <vector>

#include "fovea/core/petsc.hpp"

namespace fovea {

#if PETSC_VERSION_GE(3, 20, 0)

namespace {

std::vector<const char*> event_names() {
  PetscLogState log = nullptr;
  check(PetscLogGetState(&log));
  PetscInt events = 0;
  check(PetscLogStateGetNumEvents(log, &events));
  std::vector<const char*> names(events);
  for (PetscLogEvent event = 0; event < events; ++event) {
    PetscLogEventInfo info{};
    check(PetscLogStateEventGetInfo(log, event, &info));
    names[event] = info.name;
  }
  return names;
}

}  // namespace

void start_event_log() { check(PetscLogDefaultBegin()); }

double seconds_in(int stage) {
  PetscEventPerfInfo info{};
  check(PetscLogStageGetPerfInfo(stage, &info));
  return info.time;
}

#else

namespace {

PetscStageLog stage_log() {
  PetscStageLog log = nullptr;
  check(PetscLogGetStageLog(&log));
  return log;
}

std::vector<const char*> event_names() {
  PetscEventRegLog events = stage_log()->eventLog;
  std::vector<const char*> names(events->numEvents);
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = events->eventInfo[k].name;
  return names;
}

}  // namespace

// There is one handler, and one that -log_view has chosen must stay.
void start_event_log() {
  PetscBool active = PETSC_FALSE;
  check(PetscLogIsActive(&active));
  if (active == PETSC_FALSE) check(PetscLogDefaultBegin());
}

double seconds_in(int stage) { return stage_log()->stageInfo[stage].perfInfo.time; }

#endif

EventCosts events_in(int stage) {
  EventCosts events;
  PetscLogEvent event = 0;
  for (const char* name : event_names()) {
    PetscEventPerfInfo info{};
    check(PetscLogEventGetPerfInfo(stage, event++, &info));
    if (info.count > 0) events[name] = {static_cast<double>(info.count), info.time, info.flops};
  }
  return events;
}

}  // namespace fovea
