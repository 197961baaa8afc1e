// docs/commands.md, the man page and the completion script.

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "cli/help.hpp"
#include "cli/invocation.hpp"
#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea::cli {
namespace {

std::string escape(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

std::string markdown(std::string_view text) { return escape(text, "|*<"); }

std::string markdown_row(const CommandHelp::Entry& entry) {
  return fmt::format("| `{}` | {} |\n", escape(entry.term, "|"), markdown(entry.text));
}

/// The rows of the options that several commands have in the same words, in order.
std::vector<std::string> shared_rows() {
  std::map<std::string, int> counts;
  std::vector<std::string> rows;
  for (const CommandInfo& info : commands_starting_with("")) {
    for (const CommandHelp::Section& section : describe_command(info).sections) {
      for (const CommandHelp::Entry& entry : section.entries) {
        if (entry.term.starts_with('-') && ++counts[markdown_row(entry)] == 2)
          rows.push_back(markdown_row(entry));
      }
    }
  }
  return rows;
}

std::string markdown_command(const CommandInfo& info, const std::vector<std::string>& shared) {
  const CommandHelp help = describe_command(info);
  std::string text = fmt::format("\n## fovea {}\n\n    {}\n\n{}\n", info.name, help.usage,
                                 markdown(info.description));
  std::vector<std::string> shared_names;
  for (const CommandHelp::Section& section : help.sections) {
    std::string rows;
    for (const CommandHelp::Entry& entry : section.entries) {
      if (std::ranges::find(shared, markdown_row(entry)) == shared.end()) {
        rows += markdown_row(entry);
      } else {
        shared_names.push_back(
            fmt::format("`{}`", entry.term.substr(0, entry.term.find_first_of(" ,"))));
      }
    }
    if (!rows.empty()) text += fmt::format("\n| {} | |\n|---|---|\n{}", section.heading, rows);
  }
  return text + fmt::format("\n[Shared options](#shared-options): {}.\n\nExample:\n\n    {}\n",
                            join(shared_names, ", "), info.example);
}

std::string markdown_manual() {
  std::string text = fmt::format(
      "# Commands\n\n<!-- Written by `fovea --manual markdown > docs/commands.md`. -->\n\n{}\n"
      "[Running on a cluster](cluster.md) explains config files, checkpoints and reports.\n\n"
      "| command | job |\n|---|---|\n",
      usage_conventions);
  const std::vector<std::string> shared = shared_rows();
  std::string pages;
  for (const CommandInfo& info : commands_starting_with("")) {
    text += fmt::format("| [`{}`](#fovea-{}) | {} |\n", info.name, canonical(info.name),
                        markdown(info.summary));
    pages += markdown_command(info, shared);
  }
  return text + pages + "\n## Shared options\n\n| option | |\n|---|---|\n" + join(shared, "");
}

/// A line of text that roff cannot take for a request.
std::string roff(std::string_view text) { return "\\&" + escape(text, "-\\") + "\n"; }

std::string man_page() {
  std::string text = fmt::format(
      ".TH FOVEA 1 \"\" \"fovea {}\"\n.SH NAME\nfovea \\- {}\n.SH SYNOPSIS\n{}.SH DESCRIPTION\n{}",
      FOVEA_VERSION, program_tagline, roff("[mpirun -n RANKS] fovea COMMAND [arguments] [options]"),
      roff(usage_conventions));
  for (const CommandInfo& info : commands_starting_with("")) {
    const CommandHelp help = describe_command(info);
    text += fmt::format(".SH fovea {}\n.B\n{}.PP\n{}", info.name, roff(help.usage),
                        roff(info.description));
    for (const CommandHelp::Section& section : help.sections) {
      text += fmt::format(".SS {}\n", section.heading);
      for (const CommandHelp::Entry& entry : section.entries) {
        text += fmt::format(".TP\n.B\n{}{}", roff(entry.term), roff(entry.text));
      }
    }
    text += ".SS Example\n" + roff(info.example);
  }
  return text + ".SH SEE ALSO\n.BR mpirun (1)\n";
}

/// The cases of the completion script for one command: its choices, then its options.
std::string completion_cases(const CommandInfo& info) {
  const Invocation defaults(info);
  std::string cases;
  std::string names = "--help";
  for (const Option& option : defaults.options().all()) {
    if (option.positional) continue;
    names += " --" + option.name;
    if (option.choices.empty()) continue;
    cases += fmt::format("    '{} '*'--{} :'*) words='{}' ;;\n", info.name, option.name,
                         join(option.choices, " "));
  }
  return cases + fmt::format("    '{} '*:-*) words='{}' ;;\n", info.name, names);
}

std::string completion_script() {
  std::set<std::string> first_words{"--help", "--version"};
  std::map<std::string, std::string> second_words;
  std::string cases;
  for (const CommandInfo& info : commands_starting_with("")) {
    const std::string name = info.name;
    const std::size_t blank = name.find(' ');
    first_words.insert(name.substr(0, blank));
    if (blank != std::string::npos) second_words[name.substr(0, blank)] += name.substr(blank);
    cases += completion_cases(info);
  }
  for (const auto& [first, seconds] : second_words) {
    cases += fmt::format("    '{} :'*) words='{}' ;;\n", first, trimmed(seconds));
  }
  return fmt::format(R"(# bash completion for fovea
# shellcheck shell=bash
_fovea() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} words=
  case "${{COMP_WORDS[*]:1:COMP_CWORD-1}} :$current" in
    ' :'*) words='{}' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -o default -F _fovea fovea
)",
                     join({first_words.begin(), first_words.end()}, " "), cases);
}

}  // namespace

std::string manual(std::string_view form) {
  if (form == "markdown") return markdown_manual();
  if (form == "man") return man_page();
  if (form == "bash") return completion_script();
  throw InputError(fmt::format("--manual: expected markdown, man or bash; found '{}'", form));
}

}  // namespace fovea::cli
