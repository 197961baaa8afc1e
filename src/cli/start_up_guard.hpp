#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <thread>

#include "fovea/run/run.hpp"

namespace fovea::cli {

/// Reading and setting up have no safe points, but they have written nothing either. So while they
/// last, a thread on each rank answers the time limit and a stop request by ending the process.
class StartUpGuard {
 public:
  /// `options` must outlive it. @param speaks Whether this rank prints the message.
  StartUpGuard(const RunOptions& options, bool speaks);
  StartUpGuard(const StartUpGuard&) = delete;
  StartUpGuard& operator=(const StartUpGuard&) = delete;
  ~StartUpGuard();

  /// Does not return if the process is already ending.
  void pass(Milestone milestone);

 private:
  void watch();
  [[noreturn]] void end_process(int status, std::string_view reason) const;

  const RunOptions& options_;
  bool speaks_;
  std::mutex mutex_;
  std::condition_variable passed_;
  std::optional<Milestone> reached_;
  std::thread watcher_;
};

}  // namespace fovea::cli
