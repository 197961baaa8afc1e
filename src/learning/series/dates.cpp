#include "learning/series/dates.hpp"

// GCC cannot see that the library's parser sets the seconds before it reads them.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <date/date.h>
#pragma GCC diagnostic pop

#include <algorithm>
#include <array>
#include <sstream>
#include <string>

#include "fovea/io/tokenizer.hpp"

namespace fovea::learning {
namespace {

constexpr std::string_view digit_characters = "0123456789";
constexpr std::string_view letter_characters = "abcdefghijklmnopqrstuvwxyz";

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

std::optional<Moment> midnight(const std::string& text, const std::string& format) {
  std::istringstream stream(text);
  date::sys_days day;
  date::from_stream(stream, format.c_str(), day);
  if (stream.fail() || stream.peek() != EOF) return std::nullopt;
  return Moment{static_cast<double>(date::sys_seconds(day).time_since_epoch().count())};
}

/// Brings the text to three words between blanks, whose shapes give the library its format.
Readings parse_date(std::string_view text) {
  std::array<std::string, 3> parts;
  Cursor cursor{text};
  for (std::string& part : parts) {
    part = cursor.take(digit_characters);
    if (part.empty()) part = cursor.take(letter_characters);
    if (part == "sept") part.pop_back();
    cursor.take(" ,./-");
  }
  if (!cursor.rest.empty() || parts[0].empty()) return {};
  const auto sure = [](std::optional<Moment> date) { return Readings{date, date}; };
  if (parts[1].empty())
    return parts[0].size() == 8 ? sure(midnight(parts[0], "%Y%m%d")) : Readings{};
  const bool year_first = parts[0].size() == 4 && parts[0][0] < 'a';
  if (parts[2].empty() && year_first) parts[2] = "1";
  if (parts[2].empty() && parts[0][0] >= 'a' && parts[1].size() == 4)
    parts = {parts[0], "1", parts[1]};
  const std::string words = parts[0] + ' ' + parts[1] + ' ' + parts[2];
  const std::string month = parts[1][0] >= 'a' ? "%b" : "%m";
  if (year_first) return sure(midnight(words, "%Y " + month + " %d"));
  if (parts[2].size() != 2 && parts[2].size() != 4) return {};
  const std::string year = parts[2].size() == 2 ? "%y" : "%Y";
  if (parts[0][0] >= 'a') return sure(midnight(words, "%b %d " + year));
  const std::optional<Moment> day_first = midnight(words, "%d " + month + " " + year);
  if (month == "%b" || text.find('.') != std::string_view::npos) return sure(day_first);
  return {day_first, midnight(words, "%m %d " + year)};
}

/// Most rows have the date of the row before.
Readings read_date(std::string_view text) {
  thread_local std::pair<std::string, Readings> last;
  if (last.first != text) last = {std::string(text), parse_date(text)};
  return last.second;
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
  std::string lowered = lower_case(trimmed(text));
  // ISO 8601's basic form, 20200101T1000 or 20200101T100000Z, gets the colons that it leaves out.
  if (lowered.find_first_not_of(digit_characters) == 8 && lowered[8] == 't') {
    const std::size_t digits =
        Cursor{std::string_view(lowered).substr(9)}.take(digit_characters).size();
    if (digits == 6) lowered.insert(13, 1, ':');
    if (digits == 6 || digits == 4) lowered.insert(11, 1, ':');
  }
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
