#include "cli/arguments.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cctype>
#include <filesystem>

#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/option_names.hpp"

namespace fovea::cli {
namespace {

namespace po = boost::program_options;

/// Takes an exact number of words and leaves their meaning to the Option.
class WordCount : public po::untyped_value {
 public:
  explicit WordCount(int count) : count_(static_cast<unsigned>(count)) {}
  [[nodiscard]] unsigned min_tokens() const override { return count_; }
  [[nodiscard]] unsigned max_tokens() const override { return count_; }

 private:
  unsigned count_;
};

bool is_single_dash(const std::string& word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isalpha(static_cast<unsigned char>(word[1])) != 0;
}

/// PETSc cannot tell which of its options take a value, so `-log_view a.edges` goes by whether
/// the word is a file.
bool is_petsc_value(const std::string& name, const std::string& word) {
  if (is_single_dash(word) || word.starts_with("--")) return false;
  std::error_code unreadable;
  return name.ends_with("file") || !std::filesystem::is_regular_file(word, unreadable);
}

std::vector<po::option> take_petsc_option(std::vector<std::string>& words) {
  if (!is_single_dash(words[0]) || words[0] == "-o") return {};
  po::option option(words[0], {});
  if (words.size() > 1 && is_petsc_value(words[0], words[1])) option.value = {words[1]};
  words.erase(words.begin(), words.begin() + 1 + std::ssize(option.value));
  return {option};
}

std::vector<po::option> parse_words(const Options& options, const Option::Words& words) {
  po::options_description known;
  for (const Option& option : options.all()) {
    if (option.positional) continue;
    const std::string names = option.name == "output" ? "output,o" : option.name;
    known.add_options()(names.c_str(), new WordCount(option.arity));  // Boost takes ownership.
  }
  try {
    return po::command_line_parser(words)
        .options(known)
        .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
        .extra_style_parser(take_petsc_option)
        .allow_unregistered()
        .run()
        .options;
  } catch (const po::error& error) {
    throw InputError(error.what());
  }
}

void assign_setting(Option& option, const Arguments::Setting& setting) {
  try {
    if (option.given && !option.repeats) throw InputError("is given twice");
    for (const std::string& word : setting.words) {
      if (word.empty()) throw InputError("the value is empty");
      option.set(word);
      option.given = true;
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}{}: {}", setting.place,
                                 option.positional ? option.name : option_name(option.name),
                                 error.what()));
  }
}

void assign_files(Options& options, const Option::Words& files) {
  auto next = files.begin();
  for (Option& option : options.all()) {
    while (option.positional && next != files.end() && (!option.given || option.repeats)) {
      assign_setting(option, {.name = option.name, .words = {*next++}});
    }
  }
  if (next != files.end()) throw InputError(fmt::format("unexpected argument '{}'", *next));
}

}  // namespace

const Option* find_option(const Options& options, std::string_view name) {
  for (const Option& option : options.all()) {
    if (!option.positional && option.name == name) return &option;
  }
  return nullptr;
}

std::string unknown_option(const Options& options, const std::string& word) {
  Option::Words known;
  for (const Option& option : options.all()) {
    if (!option.positional) known.push_back("--" + option.name);
  }
  return fmt::format("unknown option {}{}", word, suggestion(word, known));
}

Arguments split_command_line(const Options& options, const Option::Words& words) {
  Arguments arguments;
  // An option that takes a file for each input takes as many as there were inputs before it.
  std::size_t owed = 0;
  for (const po::option& parsed : parse_words(options, words)) {
    const std::string& key = parsed.string_key;
    owed = parsed.position_key >= 0 ? owed : 0;
    if (owed > 0) {
      arguments.settings.back().words.push_back(parsed.value.at(0));
      --owed;
    } else if (parsed.position_key >= 0) {
      arguments.files.push_back(parsed.value.at(0));
    } else if (!parsed.unregistered) {
      const bool is_flag = find_option(options, key)->arity == 0;
      for (const std::string& word : parsed.value) {
        if (word.starts_with("--")) throw InputError(fmt::format("--{} needs a value", key));
      }
      arguments.settings.push_back({key, is_flag ? Option::Words{"true"} : parsed.value});
      if (parsed.value.size() > 1)
        owed = std::max(arguments.files.size(), parsed.value.size()) - parsed.value.size();
    } else if (!is_single_dash(key)) {
      throw InputError(unknown_option(options, key.starts_with('-') ? key : "--" + key));
    } else if (key.size() == 2 || find_option(options, key.substr(1)) != nullptr) {
      throw InputError(unknown_option(options, key));
    } else {
      arguments.petsc.push_back({key, parsed.value.empty() ? "" : parsed.value[0]});
    }
  }
  return arguments;
}

void merge_missing(Arguments& arguments, const Arguments& fallback) {
  const Arguments own = arguments;
  for (const Arguments::Setting& setting : fallback.settings) {
    if (std::ranges::count(own.settings, setting.name, &Arguments::Setting::name) == 0) {
      arguments.settings.push_back(setting);
    }
  }
  for (const PetscOption& option : fallback.petsc) {
    if (std::ranges::count(own.petsc, option.name, &PetscOption::name) == 0) {
      arguments.petsc.push_back(option);
    }
  }
  if (own.files.empty()) arguments.files = fallback.files;
}

void assign_arguments(Options& options, const Arguments& arguments) {
  for (Option& option : options.all()) {
    for (const Arguments::Setting& setting : arguments.settings) {
      if (!option.positional && option.name == setting.name) assign_setting(option, setting);
    }
  }
  assign_files(options, arguments.files);
}

void check_required(const Options& options) {
  for (const Option& option : options.all()) {
    if (option.is_required && !option.given) {
      throw InputError(fmt::format("missing {}{} ({})", option.positional ? "" : "--", option.name,
                                   option.help));
    }
  }
}

}  // namespace fovea::cli
