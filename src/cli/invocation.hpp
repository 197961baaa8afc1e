#pragma once

#include <mpi.h>

#include <memory>
#include <string>
#include <vector>

#include "cli/arguments.hpp"
#include "cli/command.hpp"

namespace fovea::cli {

/// One use of a command: its own options, those that all commands share, and the steps around it.
class Invocation {
 public:
  explicit Invocation(const CommandInfo& info);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// Reads the words after the command's name, and the config file. Needs no MPI.
  void parse(const std::vector<std::string>& words);
  /// The same for arguments that are split already.
  void take(Arguments arguments);

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const std::vector<PetscOption>& petsc_options() const { return petsc_; }
  [[nodiscard]] const RunOptions& run_options() const { return run_options_; }
  [[nodiscard]] bool dumps_config() const { return dump_config_; }
  [[nodiscard]] bool has_checkpoint() const { return !run_options_.checkpoint.empty(); }
  [[nodiscard]] std::string config() const;

  /// Collective. Checks the files, runs the command and writes the report.
  /// @param running `run_options()`, with the caller's callbacks.
  void execute(MPI_Comm comm, RunOptions running);

 private:
  void declare_shared();
  [[nodiscard]] Identity identity(MPI_Comm comm, const std::vector<PetscOption>& inherited) const;

  CommandInfo info_;
  std::unique_ptr<Command> command_;
  Options options_;
  RunOptions run_options_{.quiet = false};
  std::string report_;
  std::string config_;
  bool dump_config_ = false;
  std::vector<PetscOption> petsc_;
};

}  // namespace fovea::cli
