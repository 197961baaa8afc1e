#include "run/petsc_log.hpp"

#include <vector>

#include "fovea/core/petsc.hpp"

namespace fovea {
namespace {

bool is_logging() {
  PetscBool active = PETSC_FALSE;
  check(PetscLogIsActive(&active));
  return active == PETSC_TRUE;
}

std::vector<const char*> event_names() {
  std::vector<const char*> names;
#if PETSC_VERSION_GE(3, 20, 0)
  PetscLogState log = nullptr;
  check(PetscLogGetState(&log));
  PetscInt events = 0;
  check(PetscLogStateGetNumEvents(log, &events));
  for (PetscLogEvent event = 0; event < events; ++event) {
    PetscLogEventInfo info{};
    check(PetscLogStateEventGetInfo(log, event, &info));
    names.push_back(info.name);
  }
#else
  PetscStageLog log = nullptr;
  check(PetscLogGetStageLog(&log));
  names.resize(log->eventLog->numEvents);
  for (std::size_t k = 0; k < names.size(); ++k) names[k] = log->eventLog->eventInfo[k].name;
#endif
  return names;
}

}  // namespace

void start_event_log() {
  if (!is_logging()) check(PetscLogDefaultBegin());
}

int log_stage(std::string_view name) {
  static std::map<std::string, PetscLogStage> stages;
  const auto [stage, is_new] = stages.try_emplace(std::string(name));
  if (is_new) check(PetscLogStageRegister(stage->first.c_str(), &stage->second));
  return stage->second;
}

EventCosts events_in(int stage, const EventCosts& earlier) {
  EventCosts events;
  if (!is_logging()) return events;
  PetscLogEvent event = 0;
  for (const char* name : event_names()) {
    PetscEventPerfInfo info{};
    check(PetscLogEventGetPerfInfo(stage, event++, &info));
    if (info.count == 0) continue;
    const auto found = earlier.find(name);
    const EventCost before = found == earlier.end() ? EventCost{} : found->second;
    if (info.count == before.calls) continue;
    events[name] = {info.count - before.calls, info.time - before.seconds,
                    info.flops - before.flops};
  }
  return events;
}

}  // namespace fovea
