#include "learning/series/units.hpp"

#include <algorithm>
#include <array>

#include "fovea/io/table.hpp"
#include "fovea/io/tokenizer.hpp"

namespace fovea::learning {
namespace {

/// Each row spells one unit, with its symbol first.
using Spellings = std::array<std::string_view, 6>;
constexpr std::array<Spellings, 7> time_spellings{
    {{"s", "sec", "secs", "second", "seconds"},
     {"ms", "msec", "millis", "millisecond", "milliseconds"},
     {"us", "usec", "\xC2\xB5s", "\xCE\xBCs", "micros", "microseconds"},
     {"ns", "nsec", "nanoseconds"},
     {"min", "mins", "minute", "minutes"},
     {"h", "hr", "hrs", "hour", "hours"},
     {"d", "day", "days"}}};
constexpr std::array<Spellings, 7> signal_spellings{{{"V", "v", "volt", "volts"},
                                                     {"A", "amp", "amps", "ampere"},
                                                     {"m", "metre", "metres", "meter", "meters"},
                                                     {"rad", "radian", "radians"},
                                                     {"\xC2\xB0", "deg", "degree", "degrees"},
                                                     {"C", "\xC2\xB0\x43", "degc", "celsius"},
                                                     {"%", "percent", "pct"}}};

/// Empty if the table does not have the unit.
std::string_view symbol_in(const std::array<Spellings, 7>& table, std::string_view unit) {
  const std::string key = column_key(unit);
  for (const Spellings& row : table) {
    const auto spells = [&](std::string_view one) { return one == unit || one == key; };
    if (!key.empty() && std::ranges::any_of(row, spells)) return row.front();
  }
  return {};
}

std::string plain_spelling(std::string_view unit) {
  for (const auto* table : {&time_spellings, &signal_spellings}) {
    if (const std::string_view symbol = symbol_in(*table, unit); !symbol.empty()) {
      return std::string(symbol);
    }
  }
  std::string plain(unit);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '^' || c == '*'; });
  return plain;
}

}  // namespace

std::string unit_in_cell(std::string_view cell) {
  cell = trimmed(cell);
  if ((cell.starts_with('[') && cell.ends_with(']')) ||
      (cell.starts_with('(') && cell.ends_with(')'))) {
    cell = trimmed(cell.substr(1, cell.size() - 2));
  }
  // "x(2)" has an index, "y(t)" an argument, and "-" says that there is no unit.
  return cell == "t" || cell == "-" || to_integer(cell) ? "" : std::string(cell);
}

std::string unit_in_name(std::string_view name) {
  std::size_t at = name.rfind('[');
  if (at == std::string_view::npos) at = name.find_first_of("(/");
  if (at == std::string_view::npos) return {};
  return unit_in_cell(name.substr(name[at] == '/' ? at + 1 : at));
}

std::string unit_in_time_name(std::string_view name) {
  if (std::string unit = unit_in_name(name); !unit.empty()) return unit;
  const std::size_t gap = name.find_last_of("_ ");
  std::string word = column_key(gap == std::string_view::npos ? name : name.substr(gap + 1));
  if (word.starts_with("time") && word != "times") word.erase(0, 4);
  return std::string(symbol_in(time_spellings, word));
}

bool units_differ(std::string_view first, std::string_view second) {
  return !first.empty() && !second.empty() && plain_spelling(first) != plain_spelling(second);
}

}  // namespace fovea::learning
