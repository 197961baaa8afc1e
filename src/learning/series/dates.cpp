#include "learning/series/dates.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include "fovea/io/tokenizer.hpp"

namespace fovea::learning {
namespace {

constexpr std::array<std::string_view, 12> month_names{
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};
constexpr std::string_view digit_characters = "0123456789";
constexpr std::string_view letter_characters = "abcdefghijklmnopqrstuvwxyz";
constexpr int century_turn = 69;  // Two-digit years from here on are 19xx, as in POSIX.

/// What is left of a text in lower case.
struct Cursor {
  std::string_view rest;

  std::string_view take(std::string_view characters) {
    const std::string_view run = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(run.size());
    return run;
  }
  bool skip(std::string_view word) {
    const bool found = rest.starts_with(word);
    if (found) rest.remove_prefix(word.size());
    return found;
  }
};

/// -1 unless there are 1 to 4 digits.
int small_number(std::string_view digits) {
  return digits.size() <= 4 ? static_cast<int>(to_integer(digits).value_or(-1)) : -1;
}

/// 1 to 12 for a month's name or its first three or more letters, and otherwise 0.
int month_named(std::string_view word) {
  const auto* found = std::ranges::find_if(month_names, [word](std::string_view name) {
    return word.size() >= 3 && name.starts_with(word);
  });
  return found == month_names.end() ? 0 : static_cast<int>(found - month_names.begin()) + 1;
}

std::optional<Moment> midnight(std::string_view year_digits, int month, int day) {
  int year = small_number(year_digits);
  if (year_digits.size() == 2 && year >= 0) {
    year += year < century_turn ? 2000 : 1900;
  } else if (year_digits.size() != 4) {
    return std::nullopt;
  }
  if (year < 0 || month < 1 || month > 12 || day < 1 || day > 31) return std::nullopt;
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  const std::chrono::seconds since = std::chrono::sys_days(date).time_since_epoch();
  return Moment{static_cast<double>(since.count())};
}

Readings read_date(std::string_view text) {
  Cursor cursor{text};
  std::array<std::string_view, 3> parts{};
  for (std::string_view& part : parts) {
    part = cursor.take(digit_characters);
    if (part.empty()) part = cursor.take(letter_characters);
    cursor.take(" ,./-");
  }
  if (!cursor.rest.empty()) return {};
  if (parts[0].size() == 8 && parts[1].empty()) {
    parts = {parts[0].substr(0, 4), parts[0].substr(4, 2), parts[0].substr(6)};
  }
  const auto [first, second, third] = parts;
  const auto sure = [](std::optional<Moment> date) { return Readings{date, date}; };
  const int middle = month_named(second) > 0 ? month_named(second) : small_number(second);
  if (month_named(first) > 0) {
    if (third.empty())
      return second.size() == 4 ? sure(midnight(second, month_named(first), 1)) : Readings{};
    return sure(midnight(third, month_named(first), small_number(second)));
  }
  if (first.size() == 4)
    return sure(midnight(first, middle, third.empty() ? 1 : small_number(third)));
  const std::optional<Moment> day_first = midnight(third, middle, small_number(first));
  if (month_named(second) > 0 || text.find('.') != std::string_view::npos) return sure(day_first);
  return {day_first, midnight(third, small_number(first), middle)};
}

/// Seconds to add to get UTC.
std::optional<int> read_zone(Cursor cursor) {
  cursor.take(" ");
  static_cast<void>(cursor.skip("z") || cursor.skip("utc") || cursor.skip("gmt"));
  if (cursor.rest.empty()) return 0;
  const bool ahead = cursor.skip("+");
  if (!ahead && !cursor.skip("-")) return std::nullopt;
  const std::string_view digits = cursor.take(digit_characters);
  const std::string_view rest = cursor.skip(":")
                                    ? cursor.take(digit_characters)
                                    : digits.substr(std::min<std::size_t>(2, digits.size()));
  const int hours = small_number(digits.substr(0, 2));
  const int minutes = rest.empty() ? 0 : small_number(rest);
  if (!cursor.rest.empty() || hours < 0 || hours > 23 || minutes < 0 || minutes > 59)
    return std::nullopt;
  return (ahead ? -60 : 60) * (60 * hours + minutes);
}

std::optional<Moment> read_clock(std::string_view text) {
  Cursor cursor{text};
  int hours = small_number(cursor.take(digit_characters));
  cursor.skip(":");
  const int minutes = small_number(cursor.take(digit_characters));
  const int seconds = cursor.skip(":") ? small_number(cursor.take(digit_characters)) : 0;
  double fraction = 0;
  if (cursor.skip(".") || cursor.skip(",")) {
    fraction = to_real("0." + std::string(cursor.take(digit_characters)) + "0").value_or(0);
  }
  if (hours < 0 || minutes < 0 || minutes > 59 || seconds < 0 || seconds > 60) return std::nullopt;
  cursor.take(" ");
  if (const bool afternoon = cursor.skip("pm"); afternoon || cursor.skip("am")) {
    if (hours > 12) return std::nullopt;
    hours = hours % 12 + (afternoon ? 12 : 0);
  }
  const std::optional<int> zone = read_zone(cursor);
  if (!zone) return std::nullopt;
  return Moment{3600.0 * hours + 60.0 * minutes + seconds + *zone, fraction};
}

}  // namespace

Readings read_moment(std::string_view text) {
  const std::string lowered = lower_case(trimmed(text));
  const std::string_view all = lowered;
  const std::size_t colon = all.find(':');
  if (colon == std::string_view::npos) return read_date(all);

  const std::size_t gap = all.substr(0, colon).find_last_not_of(digit_characters);
  if (gap == std::string_view::npos) return {read_clock(all), read_clock(all)};
  const std::optional<Moment> clock = read_clock(all.substr(gap + 1));
  if (!clock || std::string_view(" t_").find(all[gap]) == std::string_view::npos) return {};
  Readings readings = read_date(all.substr(0, gap));
  for (std::optional<Moment>* moment : {&readings.day_first, &readings.month_first}) {
    if (*moment) *moment = Moment{(*moment)->seconds + clock->seconds, clock->fraction};
  }
  return readings;
}

}  // namespace fovea::learning
