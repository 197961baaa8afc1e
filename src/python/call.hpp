#pragma once

// One use of a command by a Python caller. Nothing here touches the interpreter, so that it can
// run without the GIL.

#include <mpi.h>

#include <atomic>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/command.hpp"

namespace fovea::python {

/// Shared by the thread that solves and the one that waits for it.
class Watch {
 public:
  void cancel() { cancelled_ = true; }
  [[nodiscard]] bool is_cancelled() const { return cancelled_; }

  void set_progress(std::string_view phase, double fraction) {
    const std::scoped_lock lock(mutex_);
    progress_ = {std::string(phase), fraction};
  }
  [[nodiscard]] std::pair<std::string, double> progress() const {
    const std::scoped_lock lock(mutex_);
    return progress_;
  }

 private:
  std::atomic<bool> cancelled_ = false;
  mutable std::mutex mutex_;
  std::pair<std::string, double> progress_;
};

struct Messages {
  std::vector<std::string> notes;
  std::vector<std::string> warnings;
};

[[nodiscard]] const cli::CommandInfo& command_named(const std::string& name);

/// Collective. Throws on all ranks or on none: a failure of some alone ends the job, since the
/// others would wait for ever.
[[nodiscard]] Messages call_command(MPI_Comm comm, const std::string& name,
                                    const cli::Arguments& arguments, Watch& watch);

}  // namespace fovea::python
