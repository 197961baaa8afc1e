#pragma once

// How a command declares its arguments. Parsing, help, config files, the manual, completion, the
// report and the checkpoint's identity all follow from the declaration.

#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace fovea::cli {

/// One option or positional argument, bound to a variable whose first value is the default.
struct Option {
  enum class Role { setting, input, output };
  using Words = std::vector<std::string>;

  std::string name;     ///< Without dashes.
  std::string metavar;  ///< Stands for the value in help.
  std::string help;
  std::string group;
  std::function<void(const std::string&)> set{};  ///< Takes one word; throws InputError.
  std::function<Words()> show{};                  ///< The current value; empty if there is none.
  Words choices{};
  Role role = Role::setting;
  int arity = 1;  ///< Words per use: 0 for a flag.
  bool repeats = false;
  bool positional = false;
  bool is_required = false;
  bool is_numeric = false;
  bool shapes_result = true;
  bool given = false;
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool low_excluded = false;

  Option& required();
  Option& at_least(double bound);
  Option& above(double bound);
  Option& between(double lowest, double highest);
  /// The answer does not depend on it, so it may change when a checkpoint is resumed.
  Option& incidental();
};

/// Throw InputError unless all of `word` is a finite number, or a whole one within the bounds.
[[nodiscard]] double parse_real(const std::string& word);
[[nodiscard]] std::int64_t parse_whole(const std::string& word, double lowest, double highest);
[[nodiscard]] bool parse_switch(const std::string& word);
[[nodiscard]] std::string show_real(double value);
[[nodiscard]] std::string show_real(float value);

class Options {
 public:
  /// Starts a new heading in the help.
  void group(std::string heading) { group_ = std::move(heading); }

  /// `--name METAVAR` for a number, a string, or a std::optional of one. A std::vector of them
  /// takes a list with commas, or the option several times.
  template <class T>
  Option& add(std::string name, std::string metavar, T& target, std::string help) {
    Option& option = custom(std::move(name), std::move(metavar), std::move(help), {}, {});
    option.set = [&target, &option](const std::string& word) { assign(option, word, target); };
    option.show = [&target] { return words(target); };
    describe(option, target);
    return option;
  }

  /// `--name WORD` for an enum, or a std::optional of one, with the spellings of its values.
  template <class T>
  Option& choice(std::string name, T& target,
                 std::vector<std::pair<std::string, std::type_identity_t<T>>> spellings,
                 std::string help) {
    Option& option = custom(std::move(name), "NAME", std::move(help), {}, {});
    for (const auto& spelling : spellings) option.choices.push_back(spelling.first);
    option.set = [&target, &option, spellings](const std::string& word) {
      target = spellings[find_choice(option, word)].second;
    };
    option.show = [&target, spellings] {
      for (const auto& spelling : spellings) {
        if (spelling.second == target) return Option::Words{spelling.first};
      }
      return Option::Words{};
    };
    return option;
  }

  Option& flag(std::string name, bool& target, std::string help);

  /// `--name METAVAR` with a parser of its own; `show` gives words that `set` reads back.
  Option& custom(std::string name, std::string metavar, std::string help,
                 std::function<void(const std::string&)> set, std::function<Option::Words()> show);

  /// A required positional input file, or one or more of them.
  Option& input(std::string metavar, std::string& path, std::string help);
  Option& input(std::string metavar, std::vector<std::string>& paths, std::string help);

  /// `--name FILE` for an input file; with a vector, one file for each word of `metavars`.
  Option& file(std::string name, std::string& path, std::string help);
  Option& file(std::string name, std::string metavars, std::vector<std::string>& paths,
               std::string help);

  /// `--name FILE` for a file to write; "output" is also `-o`. Before the command runs, it is
  /// checked to be writable and to be none of the other files.
  Option& output(std::string name, std::string& path, std::string help);

  [[nodiscard]] std::deque<Option>& all() { return options_; }
  [[nodiscard]] const std::deque<Option>& all() const { return options_; }

 private:
  static std::size_t find_choice(const Option& option, const std::string& word);
  static void check_range(const Option& option, double value);
  static Option::Words split_list(const std::string& word);

  static void assign(const Option& /*option*/, const std::string& word, std::string& target) {
    target = word;
  }
  template <class T>
  requires std::is_arithmetic_v<T>
  static void assign(const Option& option, const std::string& word, T& target) {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      target = static_cast<T>(parse_whole(word, Limits::min(), static_cast<double>(Limits::max())));
    } else {
      target = static_cast<T>(parse_real(word));
    }
    check_range(option, static_cast<double>(target));
  }
  template <class T>
  static void assign(const Option& option, const std::string& word, std::optional<T>& target) {
    assign(option, word, target.emplace());
  }
  template <class T>
  static void assign(const Option& option, const std::string& word, std::vector<T>& target) {
    if (!option.given) target.clear();
    for (const std::string& item : split_list(word)) assign(option, item, target.emplace_back());
  }

  static Option::Words words(const std::string& value) {
    return value.empty() ? Option::Words{} : Option::Words{value};
  }
  template <class T>
  requires std::is_arithmetic_v<T>
  static Option::Words words(T value) {
    if constexpr (std::is_integral_v<T>) {
      return {std::to_string(value)};
    } else {
      return words(show_real(value));
    }
  }
  template <class T>
  static Option::Words words(const std::optional<T>& value) {
    return value ? words(*value) : Option::Words{};
  }
  template <class T>
  static Option::Words words(const std::vector<T>& values) {
    Option::Words result;
    for (const T& value : values) result.push_back(words(value).at(0));
    return result;
  }

  template <class T>
  static void describe(Option& option, const T& /*target*/) {
    option.is_numeric = std::is_arithmetic_v<T>;
  }
  template <class T>
  static void describe(Option& option, const std::optional<T>& /*target*/) {
    describe(option, T{});
  }
  template <class T>
  static void describe(Option& option, const std::vector<T>& /*target*/) {
    option.repeats = true;
  }

  std::deque<Option> options_;  // A deque, because the setters point into it.
  std::string group_ = "Options";
};

}  // namespace fovea::cli
