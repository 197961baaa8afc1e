#include "cli/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/program_options/errors.hpp>
#include <boost/program_options/value_semantic.hpp>
#include <cmath>

#include "cli/spelling.hpp"
#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea::cli {
namespace {

template <class T>
T typed_value(const std::string& word, std::string_view what) try {
  boost::any value;
  boost::program_options::typed_value<T>(nullptr).xparse(value, {word});
  return boost::any_cast<T>(value);
} catch (const boost::program_options::error&) {
  throw InputError(fmt::format("expected {}, found '{}'", what, word));
}

Option& as_positional(Option& option) {
  option.positional = true;
  return option.required();
}

}  // namespace

Option& Option::required() {
  is_required = true;
  return *this;
}

Option& Option::at_least(double bound) {
  low = bound;
  return *this;
}

Option& Option::above(double bound) {
  low_excluded = true;
  return at_least(bound);
}

Option& Option::between(double lowest, double highest) {
  high = highest;
  return at_least(lowest);
}

Option& Option::incidental() {
  shapes_result = false;
  return *this;
}

bool parse_switch(const std::string& word) { return typed_value<bool>(word, "true or false"); }

double parse_real(const std::string& word) {
  const auto value = typed_value<double>(word, "a number");
  if (std::isfinite(value)) return value;
  throw InputError(fmt::format("expected a number, found '{}'", word));
}

std::int64_t parse_whole(const std::string& word, double lowest, double highest) {
  // Counts are often written as 1e6, and a long double holds every 64-bit integer.
  const auto value = typed_value<long double>(word, "a whole number");
  if (value != std::floor(value))
    throw InputError(fmt::format("expected a whole number, found '{}'", word));
  if (std::abs(value) >= 0x1p63L) throw InputError(fmt::format("{} is too large", word));
  if (static_cast<double>(value) < lowest) {
    throw InputError(fmt::format("must be at least {}, found {}", lowest, word));
  }
  if (static_cast<double>(value) > highest) {
    throw InputError(fmt::format("must be at most {}, found {}", highest, word));
  }
  return static_cast<std::int64_t>(value);
}

std::string show_real(double value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; }
std::string show_real(float value) { return std::isfinite(value) ? fmt::format("{}", value) : ""; }

Option& Options::custom(std::string name, std::string metavar, std::string help,
                        std::function<void(const std::string&)> set,
                        std::function<Option::Words()> show) {
  return options_.emplace_back(Option{.name = std::move(name),
                                      .metavar = std::move(metavar),
                                      .help = std::move(help),
                                      .group = group_,
                                      .set = std::move(set),
                                      .show = std::move(show)});
}

Option& Options::flag(std::string name, bool& target, std::string help) {
  Option& option = custom(
      std::move(name), "", std::move(help),
      [&target](const std::string& word) { target = parse_switch(word); },
      [&target] { return Option::Words{target ? "true" : "false"}; });
  option.arity = 0;
  return option;
}

Option& Options::file(std::string name, std::string& path, std::string help) {
  Option& option = add(std::move(name), "FILE", path, std::move(help));
  option.role = Option::Role::input;
  return option;
}

Option& Options::file(std::string name, std::string metavars, std::vector<std::string>& paths,
                      std::string help) {
  const auto blanks = std::ranges::count(metavars, ' ');
  Option& option = custom(
      std::move(name), std::move(metavars), std::move(help),
      [&paths](const std::string& word) { paths.push_back(word); }, [&paths] { return paths; });
  option.arity = static_cast<int>(blanks) + 1;
  option.role = Option::Role::input;
  return option;
}

Option& Options::input(std::string metavar, std::string& path, std::string help) {
  Option& option = file(metavar, path, std::move(help));
  option.metavar = std::move(metavar);
  return as_positional(option);
}

Option& Options::input(std::string metavar, std::vector<std::string>& paths, std::string help) {
  std::string name = metavar;
  Option& option = file(std::move(name), std::move(metavar), paths, std::move(help));
  option.repeats = true;
  return as_positional(option);
}

Option& Options::output(std::string name, std::string& path, std::string help) {
  Option& option = add(std::move(name), "FILE", path, std::move(help));
  option.role = Option::Role::output;
  return option.incidental();
}

std::size_t Options::find_choice(const Option& option, const std::string& word) {
  const auto found = std::ranges::find(option.choices, canonical(word), canonical);
  if (found == option.choices.end()) {
    throw InputError(
        fmt::format("expected one of {}; found '{}'", join(option.choices, ", "), word));
  }
  return static_cast<std::size_t>(found - option.choices.begin());
}

void Options::check_range(const Option& option, double value) {
  if (value < option.low || (option.low_excluded && value == option.low)) {
    throw InputError(fmt::format("must be {} {}, found {}",
                                 option.low_excluded ? "above" : "at least", option.low, value));
  }
  if (value > option.high) {
    throw InputError(fmt::format("must be at most {}, found {}", option.high, value));
  }
}

Option::Words Options::split_list(const std::string& word) {
  Option::Words items;
  for (std::size_t first = 0; first <= word.size();) {
    const std::size_t last = std::min(word.find(',', first), word.size());
    items.emplace_back(trimmed(std::string_view(word).substr(first, last - first)));
    if (items.back().empty()) throw InputError(fmt::format("the list '{}' has a gap", word));
    first = last + 1;
  }
  return items;
}

}  // namespace fovea::cli
