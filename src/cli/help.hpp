#pragma once

// Everything that describes the command line is made from the commands' own declarations.

#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"

namespace fovea::cli {

inline constexpr std::string_view program_tagline =
    "simulate neural dynamics too large to hold at once";

inline constexpr std::string_view usage_conventions =
    "Every command runs alone or under mpirun. Results go to -o, or to standard output without "
    "it; progress and a summary go to standard error. Words with a single dash, such as -ts_type "
    "rk or -log_view, go to PETSc. Exit status: 0 done, 2 bad usage or input, 75 stopped by a "
    "signal with a checkpoint written, 1 anything else.";

/// A command's options in words.
struct CommandHelp {
  struct Entry {
    std::string term;  ///< "--seed N"
    std::string text;  ///< With the choices and the default.
  };
  struct Section {
    std::string heading;
    std::vector<Entry> entries;
  };
  std::string usage;
  std::vector<Section> sections;
};

[[nodiscard]] CommandHelp describe_command(const CommandInfo& info);

/// The commands whose names start with `prefix`: solvers first, then by name.
[[nodiscard]] std::vector<CommandInfo> commands_starting_with(std::string_view prefix);

[[nodiscard]] std::string overview_help(std::string_view prefix);
[[nodiscard]] std::string command_help(const CommandInfo& info);

/// The whole reference in the form "markdown" or "man", or the completion script for "bash".
[[nodiscard]] std::string manual(std::string_view form);

}  // namespace fovea::cli
