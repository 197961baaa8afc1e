#include "cli/config.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea::cli {
namespace {

/// The key of a positional argument.
constexpr std::string_view file_key = "file";

struct ConfigLine {
  std::string key;
  std::string_view value;
  char separator = ' ';
};

bool is_quote(char c) { return c == '"' || c == '\''; }

/// Consumes a quoted word, in which a doubled quote stands for one.
std::string take_quoted(std::string_view& text) {
  const char quote = text[0];
  std::string word;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote && (++at == text.size() || text[at] != quote)) {
      text.remove_prefix(at);
      return word;
    }
    word += text[at];
  }
  throw InputError("a quote is not closed");
}

/// Takes `name = value`, the same with `:`, blanks, or a spreadsheet's `,` `;` or tab.
ConfigLine split_config_line(std::string_view line) {
  ConfigLine parts;
  if (is_quote(line[0])) {
    parts.key = take_quoted(line);
  } else {
    // A name may hold blanks ("Time limit: 5"), unless it is written as on the command line.
    std::size_t end = line.find_first_of(line[0] == '-' ? "=;, \t" : "=:;,\t#");
    if (end == std::string_view::npos || line[end] == '#') end = line.find(' ');
    parts.key = strip(line.substr(0, end));
    line.remove_prefix(std::min(end, line.size()));
  }
  line = strip(line);
  if (!line.empty() && std::string_view("=:;,").find(line[0]) != std::string_view::npos) {
    parts.separator = line[0];
    line = strip(line.substr(1));
  }
  // Spreadsheets fill short rows with separators, and writers of JSON end lines with one.
  parts.value = strip(line.substr(0, line.find_last_not_of(",; \t") + 1));
  return parts;
}

/// The words of a value. Blanks part them only if the option takes several.
Option::Words value_words(std::string_view value, bool several) {
  Option::Words words;
  while (!(value = strip(value)).empty() && value[0] != '#') {
    if (is_quote(value[0])) {
      words.push_back(take_quoted(value));
      continue;
    }
    const std::size_t end = std::min({several ? value.find_first_of(" \t") : value.size(),
                                      value.find(" #"), value.find("\t#"), value.size()});
    words.emplace_back(strip(value.substr(0, end)));
    value.remove_prefix(end);
  }
  return words;
}

/// Turns the decimal comma of `0,5` into a point. `1,234` could also be over a thousand.
void settle_decimal_comma(std::string& word) {
  constexpr std::size_t group_digits = 3;
  const std::size_t comma = word.find(',');
  if (comma == std::string::npos || word.find_first_not_of("+-0123456789,eE% ") < word.size())
    return;
  if (word.size() - comma - 1 == group_digits && !word.starts_with("0,") && word.back() != '%') {
    throw InputError(
        fmt::format("'{}' is ambiguous: write it with a decimal point, or without "
                    "the comma",
                    word));
  }
  word[comma] = '.';
}

Option::Words setting_words(const Option& option, std::string_view value) {
  Option::Words words = value_words(value, option.arity > 1);
  if (option.arity == 0 && words.empty()) return {"true"};
  if (std::ssize(words) != std::max(option.arity, 1)) {
    throw InputError(fmt::format("{} takes {}, and {} values are given", option.name,
                                 option.arity == 0 ? "true or false" : option.metavar,
                                 words.size()));
  }
  if (option.is_numeric) settle_decimal_comma(words[0]);
  return words;
}

/// Returns false if the line names nothing that is known.
bool add_config_line(const Options& options, const ConfigLine& line, const std::string& place,
                     Arguments& arguments) {
  std::string name = canonical(line.key);
  if (name.starts_with("--")) name.erase(0, 2);
  if (name == "-o") name = "output";
  if (name == "config") throw InputError("a config file cannot name another");
  if (const Option* option = find_option(options, name)) {
    arguments.settings.push_back({name, setting_words(*option, line.value), place});
  } else if (name == file_key) {
    for (std::string& path : value_words(line.value, false)) arguments.files.push_back(path);
  } else if (line.key.starts_with('-') && !line.key.starts_with("--")) {
    arguments.petsc.push_back({line.key, join(value_words(line.value, false), " ")});
  } else {
    return false;
  }
  return true;
}

bool is_filler(std::string_view line) {
  return line.find_first_not_of(",;\t \"{}") == std::string_view::npos || line[0] == '#' ||
         line[0] == ';' || line[0] == '[' || line == "---" || line.starts_with("sep=");
}

std::string config_word(const std::string& word) {
  if (word.find_first_of(" \t#\"',;") == std::string::npos) return word;
  std::string quoted = "\"";
  for (const char c : word) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

}  // namespace

Arguments read_config(const Options& options, const std::string& path,
                      std::vector<std::string>& warnings) {
  TextSource source(path);
  Arguments arguments;
  bool past_title = false;
  for (std::string_view text; source.next_line(text);) {
    if (is_filler(text = strip(text))) continue;
    const std::string place = fmt::format("{}:{}: ", path, source.line());
    try {
      const ConfigLine line = split_config_line(text);
      if (add_config_line(options, line, place, arguments)) {
        past_title = true;
        continue;
      }
      const std::string unknown = unknown_option(options, "--" + canonical(line.key));
      const bool looks_like_setting = line.separator == '=' || unknown.ends_with('?');
      if (past_title || looks_like_setting) throw InputError(unknown);
      warnings.push_back(fmt::format("{}skipped {} as a title", place, excerpt(text)));
    } catch (const InputError& error) {
      throw InputError(place + error.what());
    }
  }
  if (!past_title && !warnings.empty()) throw InputError(path, "holds no line 'name = value'");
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
