#pragma once

// From the words of a command line, or the lines of a config file, to the options' variables.

#include <string>
#include <vector>

#include "cli/options.hpp"

namespace fovea::cli {

/// A single-dash option such as `-ts_type rk`; the value is empty for a switch.
struct PetscOption {
  std::string name;
  std::string value;
};

/// What one source says, before any of it is interpreted.
struct Arguments {
  struct Setting {
    std::string name;
    Option::Words words;
    std::string place{};  ///< "run.cfg:3: ", or empty for the command line.
  };
  std::vector<Setting> settings;
  Option::Words files;  ///< The positional arguments.
  std::vector<PetscOption> petsc;
};

/// The option `--name`, or null.
[[nodiscard]] const Option* find_option(const Options& options, std::string_view name);

/// "unknown option --sed; did you mean --seed?"
[[nodiscard]] std::string unknown_option(const Options& options, const std::string& word);

[[nodiscard]] Arguments split_command_line(const Options& options, const Option::Words& words);

/// Adds to `arguments` whatever `fallback` says and they do not.
void merge_missing(Arguments& arguments, const Arguments& fallback);

/// Sets the variables. Throws InputError for a bad value or one given twice.
void assign_arguments(Options& options, const Arguments& arguments);

/// Throws InputError if a required argument is missing.
void check_required(const Options& options);

}  // namespace fovea::cli
