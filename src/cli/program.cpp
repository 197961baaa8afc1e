#include "cli/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "cli/help.hpp"
#include "cli/invocation.hpp"
#include "cli/session.hpp"
#include "cli/spelling.hpp"
#include "cli/start_up_guard.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/session.hpp"
#include "fovea/run/stop.hpp"

namespace fovea::cli {
namespace {

using CommandLine = std::vector<std::string>;

/// Removes the command's name from the front of `words`, if it is there.
std::optional<CommandInfo> take_command(CommandLine& words) {
  for (auto end = words.begin(); end != words.end();) {
    const std::string name = join({words.begin(), ++end}, " ");
    for (const CommandInfo& info : command_table()) {
      if (name != info.name) continue;
      words.erase(words.begin(), end);
      return info;
    }
  }
  return std::nullopt;
}

[[noreturn]] void refuse_command(const CommandLine& words) {
  if (words.empty()) throw InputError("missing a command\n\n" + overview_help(""));
  CommandLine names;
  for (const CommandInfo& info : commands_starting_with(words[0] + " "))
    names.emplace_back(info.name);
  if (!names.empty()) throw InputError("expected one of: " + join(names, ", "));
  for (const CommandInfo& info : command_table()) names.emplace_back(info.name);
  const std::string hint = suggestion(words[0], names);
  throw InputError(fmt::format("unknown command '{}'{}", words[0],
                               hint.empty() ? "; fovea --help lists them" : hint));
}

/// The text that the command line asks for, if that is all it asks. Otherwise sets `invocation`.
std::optional<std::string> interpret(CommandLine words, std::optional<Invocation>& invocation) {
  bool wants_help = std::erase(words, "--help") + std::erase(words, "-h") > 0;
  if (!words.empty() && words[0] == "help") {
    wants_help = true;
    words.erase(words.begin());
  }
  if (std::ranges::count(words, "--version") > 0) return "fovea " FOVEA_VERSION "\n";
  if (!words.empty() && words[0] == "--manual") return manual(words.size() > 1 ? words[1] : "");
  const std::optional<CommandInfo> command = take_command(words);
  if (!command) {
    const std::string prefix = words.empty() ? "" : words[0] + " ";
    if (wants_help && !commands_starting_with(prefix).empty()) return overview_help(prefix);
    refuse_command(words);
  }
  if (wants_help) return command_help(*command);
  invocation.emplace(*command).parse(words);
  if (invocation->dumps_config()) return invocation->config();
  return std::nullopt;
}

int print_answer(const std::string& text) {
  if (launched_rank() != 0) return status_done;
  return std::fputs(text.c_str(), stdout) >= 0 && std::fflush(stdout) == 0 ? status_done
                                                                           : status_failed;
}

void execute_guarded(Invocation& invocation, std::chrono::steady_clock::time_point start) {
  RunOptions running = invocation.run_options();
  running.start = start;
  running.spelling = OptionSpelling::flag;
  StartUpGuard guard(running, rank_of(MPI_COMM_WORLD) == 0);
  running.on_milestone = [&guard](Milestone milestone) { guard.pass(milestone); };
  invocation.execute(MPI_COMM_WORLD, running);
}

int run_command_line(const CommandLine& words) {
  const auto start = std::chrono::steady_clock::now();
  std::optional<Invocation> invocation;
  if (const auto text = interpret(words, invocation)) return print_answer(*text);
  if (invocation->has_checkpoint()) stop_on_signals();  // PETSc is told to leave them alone.
  start_session(invocation->petsc_options());
  execute_guarded(*invocation, start);
  invocation.reset();  // A command's PETSc objects must not outlive PETSc.
  return finish_session();
}

}  // namespace

int run_program(const std::vector<std::string>& words) {
  try {
    return run_command_line(words);
  } catch (const std::exception& error) {
    return fail_session(error);
  }
}

}  // namespace fovea::cli
