#include "fovea/attention/scheduler.hpp"

namespace fovea {

Attendance attend(Network& network, Attention& attention, const AfterRound& go_on,
                  Attendance so_far) {
  while (true) {
    const Window window = attention.choose(network.benefits());
    so_far.at_rest = window.size == 0;
    if (so_far.at_rest) return so_far;
    network.load(window);
    network.advance();
    network.commit(window);
    ++so_far.rounds;
    so_far.updates += window.size;
    if (!go_on(so_far, window)) return so_far;
  }
}

}  // namespace fovea
