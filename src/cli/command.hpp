#pragma once

// A command is a class in a file of its own that enters itself in the table:
//
//     const Registration<Qap> qap_registration({.name = "qap", .summary = "...", ...});

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "cli/options.hpp"
#include "fovea/run/run.hpp"

namespace fovea::cli {

class Command {
 public:
  virtual ~Command() = default;

  /// Binds options to members. Runs before MPI starts.
  virtual void declare(Options& options) = 0;

  /// Collective. Reads, calls the library, writes. Bad input is an InputError on all ranks.
  virtual void execute(Run& run) = 0;

  /// Whether the positional inputs are streams, which need not be the same after a restart.
  [[nodiscard]] virtual bool follows_stream() const { return false; }
};

/// Decides the options that a command gets without declaring them.
enum class CommandKind {
  tool,      ///< --quiet, --config, --dump-config, --help
  reporter,  ///< also --report
  solver,    ///< also --time-limit, --checkpoint, --checkpoint-every, --dry-run
};

struct CommandInfo {
  const char* name;  ///< One word, or two as in "generate pair".
  CommandKind kind;
  const char* summary;      ///< One line for the list of commands.
  const char* description;  ///< A paragraph for its own help.
  const char* example;      ///< A whole command line.
  std::unique_ptr<Command> (*make)() = nullptr;
};

/// All commands of the program.
[[nodiscard]] std::vector<CommandInfo>& command_table();

template <class C>
struct Registration {
  explicit Registration(CommandInfo info) noexcept {
    info.make = []() -> std::unique_ptr<Command> { return std::make_unique<C>(); };
    command_table().push_back(info);
  }
};

}  // namespace fovea::cli
