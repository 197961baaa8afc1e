#include "cli/start_up_guard.hpp"

#include <fmt/core.h>

#include <cmath>
#include <cstdlib>

#include "cli/session.hpp"
#include "fovea/run/stop.hpp"

namespace fovea::cli {
namespace {

/// A run that gets going within this time is left to give its answer or its checkpoint, a little
/// late, rather than nothing.
constexpr std::chrono::seconds start_up_grace{5};
constexpr std::chrono::milliseconds watch_interval{20};
/// The launcher kills all ranks when one exits, so the message needs a head start.
constexpr std::chrono::milliseconds time_to_speak{100};

}  // namespace

StartUpGuard::StartUpGuard(const RunOptions& options, bool speaks)
    : options_(options), speaks_(speaks) {
  if (std::isfinite(options.time_limit) || !options.checkpoint.empty()) {
    watcher_ = std::thread([this] { watch(); });
  }
}

StartUpGuard::~StartUpGuard() {
  pass(Milestone::under_way);
  if (watcher_.joinable()) watcher_.join();
}

void StartUpGuard::pass(Milestone milestone) {
  const std::scoped_lock lock(mutex_);
  if (reached_ < milestone) reached_ = milestone;
  passed_.notify_one();
}

void StartUpGuard::watch() {
  std::unique_lock lock(mutex_);
  const auto is_over = [this] {
    return reached_ == Milestone::under_way || (reached_ && options_.checkpoint.empty());
  };
  passed_.wait_until(lock, options_.start + start_up_grace, is_over);
  for (; !is_over(); passed_.wait_for(lock, watch_interval)) {
    if (stop_requested()) {
      end_process(status_stopped,
                  "stopped on request while starting, with nothing new to save; run the same "
                  "command to go on");
    }
    const std::chrono::duration<double> spent =
        std::chrono::steady_clock::now() + time_to_speak - options_.start;
    if (!reached_ && spent.count() >= options_.time_limit) {
      end_process(status_failed,
                  fmt::format("--time-limit {:g} ran out while the inputs were being read, so "
                              "there is no answer; allow more time, or use more ranks",
                              options_.time_limit));
    }
  }
}

void StartUpGuard::end_process(int status, std::string_view reason) const {
  if (speaks_) std::fputs(fmt::format("fovea: {}\n", reason).c_str(), stderr);
  std::this_thread::sleep_for(time_to_speak);
  std::_Exit(status);
}

}  // namespace fovea::cli
