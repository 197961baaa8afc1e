#include "fovea/attention/scheduler.hpp"

#include "attention/events.hpp"

namespace fovea {

const SchedulerEvents& scheduler_events() {
  static const SchedulerEvents events;
  return events;
}

Attendance attend(Network& network, Attention& attention, const AfterRound& go_on,
                  Attendance so_far) {
  const SchedulerEvents& events = scheduler_events();
  while (true) {
    const Window window = [&] {
      const auto timer = events.choose.time();
      return attention.choose(network.benefits());
    }();
    so_far.at_rest = window.size == 0;
    if (so_far.at_rest) return so_far;
    {
      const auto timer = events.load.time();
      network.load(window);
    }
    network.advance();
    {
      const auto timer = events.commit.time();
      network.commit(window);
    }
    ++so_far.rounds;
    so_far.updates += window.size;
    if (!go_on(so_far, window)) return so_far;
  }
}

}  // namespace fovea
