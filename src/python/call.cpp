#include "python/call.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/invocation.hpp"
#include "cli/session.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/core/session.hpp"

namespace fovea::python {
namespace {

/// PETSc's options last as long as the process unless they are taken back.
class ScopedPetscOptions {
 public:
  explicit ScopedPetscOptions(std::vector<cli::PetscOption> options)
      : options_(std::move(options)) {
    for (const auto& [name, value] : options_) {
      check(PetscOptionsSetValue(nullptr, name.c_str(), value.empty() ? nullptr : value.c_str()));
    }
  }
  ~ScopedPetscOptions() {
    for (const auto& [name, value] : options_) {
      static_cast<void>(PetscOptionsClearValue(nullptr, name.c_str()));
    }
  }
  ScopedPetscOptions(const ScopedPetscOptions&) = delete;
  ScopedPetscOptions& operator=(const ScopedPetscOptions&) = delete;

 private:
  std::vector<cli::PetscOption> options_;
};

/// The caller may have collectives of its own under way on other threads.
class DuplicateComm {
 public:
  explicit DuplicateComm(MPI_Comm comm) { MPI_Comm_dup(comm, &comm_); }
  ~DuplicateComm() { MPI_Comm_free(&comm_); }
  DuplicateComm(const DuplicateComm&) = delete;
  DuplicateComm& operator=(const DuplicateComm&) = delete;

  [[nodiscard]] MPI_Comm get() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

Messages invoke(MPI_Comm comm, const std::string& name, const cli::Arguments& arguments,
                Watch& watch) {
  cli::Invocation invocation(command_named(name));
  invocation.take(arguments);
  const ScopedPetscOptions petsc(invocation.petsc_options());
  Messages messages;
  RunOptions running = invocation.run_options();
  running.spelling = OptionSpelling::keyword;
  running.on_message = [&](Severity severity, std::string_view line) {
    (severity == Severity::warning ? messages.warnings : messages.notes).emplace_back(line);
  };
  running.on_progress = [&](std::string_view phase, double fraction) {
    watch.set_progress(phase, fraction);
  };
  running.cancelled = [&] { return watch.is_cancelled(); };
  invocation.execute(comm, std::move(running));
  return messages;
}

}  // namespace

const cli::CommandInfo& command_named(const std::string& name) {
  const auto found = std::ranges::find(cli::command_table(), name, &cli::CommandInfo::name);
  if (found == cli::command_table().end()) throw InputError("there is no command " + name);
  return *found;
}

Messages call_command(MPI_Comm comm, const std::string& name, const cli::Arguments& arguments,
                      Watch& watch) {
  const DuplicateComm own(comm);
  const FailureWatch failures(comm);
  try {
    return invoke(own.get(), name, arguments, watch);
  } catch (const std::exception& error) {
    if (failures.all_ranks_fail()) throw;
    std::fputs(fmt::format("fovea: {} (on some ranks only)\n", error.what()).c_str(), stderr);
    MPI_Abort(comm, cli::status_of(error));
    throw;
  }
}

}  // namespace fovea::python
