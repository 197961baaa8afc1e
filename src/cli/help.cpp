#include "cli/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cli/invocation.hpp"
#include "cli/spelling.hpp"

namespace fovea::cli {
namespace {

constexpr std::size_t help_width = 100;
constexpr std::size_t term_width = 28;

/// Breaks `text` into lines, all but the first indented; the first is taken to start at `indent`.
std::string wrap(std::string_view text, std::size_t indent) {
  std::string lines;
  const std::size_t room = help_width - indent;
  while (text.size() > room) {
    const std::size_t blank = text.rfind(' ', room);
    if (blank == std::string_view::npos) break;
    lines += fmt::format("{}\n{:{}}", text.substr(0, blank), "", indent);
    text.remove_prefix(blank + 1);
  }
  return fmt::format("{}{}\n", lines, text);
}

std::string help_row(std::string_view term, std::string_view text) {
  const std::string left = fmt::format("  {}  ", term);
  if (left.size() > term_width) {
    return fmt::format("  {}\n{:{}}{}", term, "", term_width, wrap(text, term_width));
  }
  return fmt::format("{:{}}{}", left, term_width, wrap(text, term_width));
}

std::string term_of(const Option& option) {
  if (option.positional) return option.metavar + (option.repeats ? "..." : "");
  return fmt::format("{}--{}{}{}", option.name == "output" ? "-o, " : "", option.name,
                     option.arity == 0 ? "" : " ", option.metavar);
}

std::string text_of(const Option& option) {
  std::string text = option.help;
  if (!option.choices.empty()) text += ": " + join(option.choices, ", ");
  if (option.is_required) return text + (option.positional ? "" : " (required)");
  const Option::Words value = option.show();
  if (option.arity > 0 && !value.empty()) text += fmt::format(" (default {})", join(value, ","));
  return text;
}

}  // namespace

std::vector<CommandInfo>& command_table() {
  static std::vector<CommandInfo> table;
  return table;
}

std::vector<CommandInfo> commands_starting_with(std::string_view prefix) {
  std::vector<CommandInfo> found = command_table();
  std::erase_if(found, [&](const CommandInfo& info) {
    return !std::string_view(info.name).starts_with(prefix);
  });
  std::ranges::sort(found, {}, [](const CommandInfo& info) {
    return std::pair(-static_cast<int>(info.kind), std::string_view(info.name));
  });
  return found;
}

CommandHelp describe_command(const CommandInfo& info) {
  const Invocation defaults(info);
  CommandHelp help{.usage = fmt::format("fovea {}", info.name), .sections = {{"Arguments", {}}}};
  for (const Option& option : defaults.options().all()) {
    if (option.positional) {
      help.usage += fmt::format(" {}", term_of(option));
    } else if (option.is_required) {
      help.usage += fmt::format(" {} {}", option.name == "output" ? "-o" : "--" + option.name,
                                option.metavar);
    }
    const std::string heading = option.positional ? "Arguments" : option.group;
    auto section = std::ranges::find(help.sections, heading, &CommandHelp::Section::heading);
    if (section == help.sections.end()) section = help.sections.insert(section, {heading, {}});
    section->entries.push_back({term_of(option), text_of(option)});
  }
  help.usage += " [options]";
  std::erase_if(help.sections, [](const auto& section) { return section.entries.empty(); });
  return help;
}

std::string overview_help(std::string_view prefix) {
  std::string text = fmt::format(
      "fovea: {}\n\nUsage: [mpirun -n RANKS] fovea COMMAND [arguments] [options]\n\nCommands:\n",
      program_tagline);
  for (const CommandInfo& info : commands_starting_with(prefix)) {
    text += help_row(info.name, info.summary);
  }
  return text + "\nOptions:\n" + help_row("COMMAND --help", "a command's arguments and options") +
         help_row("--version", "the release") +
         help_row("--manual FORM", "the whole reference as markdown or man, or bash completion") +
         "\n" + wrap(usage_conventions, 0);
}

std::string command_help(const CommandInfo& info) {
  const CommandHelp help = describe_command(info);
  std::string text = fmt::format("Usage: {}\n\n{}", help.usage, wrap(info.description, 0));
  for (const CommandHelp::Section& section : help.sections) {
    text += fmt::format("\n{}:\n", section.heading);
    for (const CommandHelp::Entry& entry : section.entries)
      text += help_row(entry.term, entry.text);
  }
  return text + fmt::format("\nExample:\n  {}\n", info.example);
}

}  // namespace fovea::cli
