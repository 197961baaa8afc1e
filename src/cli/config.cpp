#include "cli/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <sstream>

#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/records.hpp"

namespace fovea::cli {
namespace {

/// The key of a positional argument.
constexpr std::string_view file_key = "file";

/// Boost knows neither quotes nor several words, which are read as a row of a table is.
Option::Words quoted_words(std::string_view text) {
  bool in_quotes = false;
  const auto comment =
      std::ranges::find_if(text, [&](char c) { return !(in_quotes ^= c == '"') && c == '#'; });
  if (in_quotes) throw InputError("a quote is not closed");
  TextSource source("value", {text.begin(), comment});
  RecordReader row(source, blanks);
  return row.next() ? Option::Words(row.fields().begin(), row.fields().end()) : Option::Words{};
}

void add_config_line(const Options& options, const std::string& line, const std::string& place,
                     Arguments& arguments) {
  namespace po = boost::program_options;
  if (line.starts_with('-') && !line.starts_with("--")) {
    Option::Words words = quoted_words(line);
    std::erase(words, "=");
    if (!words.empty())
      arguments.petsc.push_back({words[0], join({words.begin() + 1, words.end()}, " ")});
    return;
  }
  std::istringstream text(line);
  const po::options_description none;
  for (const po::option& parsed : po::parse_config_file(text, none, true).options) {
    const std::string name = canonical(parsed.string_key);
    const Option* option = find_option(options, name);
    if (name == "config") throw InputError("a config file cannot name another");
    if (option == nullptr && name != file_key)
      throw InputError(unknown_option(options, "--" + name));
    const int count = option == nullptr ? 1 : std::max(option->arity, 1);
    const Option::Words words = count > 1 || parsed.value[0].starts_with('"')
                                    ? quoted_words(line.substr(line.find('=') + 1))
                                    : parsed.value;
    if (count > 1 ? std::ssize(words) < count : words.size() != 1) {
      throw InputError(
          fmt::format("{} takes {}, found {}", name, counted(count, "value"), words.size()));
    }
    if (option == nullptr) arguments.files.push_back(words[0]);
    if (option != nullptr) arguments.settings.push_back({name, words, place});
  }
}

std::string config_word(const std::string& word) {
  if (word.find_first_of(" \t#\"") == std::string::npos) return word;
  std::string quoted = "\"";
  for (const char c : word) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

Arguments read_config(const Options& options, const std::string& path) {
  TextSource source(path);
  Arguments arguments;
  for (std::string_view line; source.next_line(line);) {
    try {
      add_config_line(options, std::string(trimmed(line)),
                      fmt::format("{}:{}: ", path, source.line()), arguments);
    } catch (const boost::program_options::error&) {
      source.fail("expected 'name = value', found " + excerpt(line));
    } catch (const InputError& error) {
      source.fail(error.what());
    }
  }
  return arguments;
}

std::string write_config(const Options& options, const std::vector<PetscOption>& petsc) {
  std::string text;
  for (const Option& option : options.all()) {
    if (option.name == "config" || option.name == "dump-config") continue;
    const std::string_view key = option.positional ? file_key : option.name;
    Option::Words words = option.show();
    std::ranges::transform(words, words.begin(), config_word);
    if (option.arity > 1 && !words.empty()) words = {join(words, " ")};
    text += fmt::format("\n# {}\n", option.help);
    // A default is only shown: set in earnest, it could clash with a preset or another option.
    if (words.empty()) words = {option.metavar};
    for (const std::string& word : words) {
      text += fmt::format("{}{} = {}\n", option.given ? "" : "# ", key, word);
    }
  }
  for (const PetscOption& option : petsc) {
    text += fmt::format("\n{} {}\n", option.name, config_word(option.value));
  }
  return text;
}

}  // namespace fovea::cli
