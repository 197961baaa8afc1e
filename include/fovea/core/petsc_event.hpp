#pragma once

// A kernel's line in -log_view:
//
//     static const LogEvent event("SpinSweep");
//     const auto timer = event.time(2.0 * entries);

#include <utility>

#include "fovea/core/petsc.hpp"

namespace fovea {

class LogEvent {
 public:
  class [[nodiscard]] Timer {
   public:
    Timer(PetscLogEvent event, double flops) : event_(event) {
      check(PetscLogEventBegin(event_, nullptr, nullptr, nullptr, nullptr));
      check(PetscLogFlops(flops));
    }
    ~Timer() { stop(); }
    Timer(const Timer&) = delete;
    Timer& operator=(const Timer&) = delete;

    /// Ends the event before the end of the scope. It must be the innermost one.
    void stop() {
      if (!std::exchange(is_running_, false)) return;
      static_cast<void>(PetscLogEventEnd(event_, nullptr, nullptr, nullptr, nullptr));
    }

   private:
    PetscLogEvent event_;
    bool is_running_ = true;
  };

  /// All ranks must register their events in the same order.
  explicit LogEvent(const char* name) {
    check(PetscLogEventRegister(name, PETSC_OBJECT_CLASSID, &event_));
  }

  /// Charges the time of its life, and this rank's `flops`, to the event.
  Timer time(double flops = 0) const { return {event_, flops}; }

 private:
  PetscLogEvent event_ = 0;
};

}  // namespace fovea
