#include "fovea/run/stop.hpp"

#include <atomic>
#include <csignal>

namespace fovea {
namespace {

std::atomic<bool> stop_flag{false};
static_assert(std::atomic<bool>::is_always_lock_free);

}  // namespace

void request_stop() { stop_flag = true; }
bool stop_requested() { return stop_flag; }
bool take_stop_request() { return stop_flag.exchange(false); }

void stop_on_signals() {
  for (const int signal : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = [](int /*signal*/) { request_stop(); };
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

}  // namespace fovea
