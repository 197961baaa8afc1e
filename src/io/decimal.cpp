#include "io/decimal.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

constexpr std::size_t longest_number = 400;  // all digits of the largest double

/// Whether `whole` is like 12,345,678 with `mark` for the comma.
bool is_grouped(std::string_view whole, char mark) {
  constexpr std::size_t group = 4;  // three digits and a mark
  if (whole.starts_with('-') || whole.starts_with('+')) whole.remove_prefix(1);
  if (whole.size() % group == 0 || whole.starts_with('0')) return false;
  for (std::size_t k = 0; k < whole.size(); ++k) {
    const bool is_digit = whole[k] >= '0' && whole[k] <= '9';
    if ((whole.size() - k) % group == 0 ? whole[k] != mark : !is_digit) return false;
  }
  return true;
}

/// Spreadsheets may write a typographic minus, and group digits by no-break spaces.
std::string in_ascii(std::string_view text, char grouping) {
  std::string result(text);
  if (text.starts_with("\u2212")) result.replace(0, std::size("\u2212") - 1, 1, '-');
  for (const std::string_view space : {"\u00A0", "\u202F"}) {
    for (auto at = result.find(space); at != std::string::npos; at = result.find(space, at)) {
      result.replace(at, space.size(), 1, grouping);
    }
  }
  return result;
}

std::optional<double> read_with_marks(std::string_view written, char decimal, char grouping) {
  if (written.size() > longest_number) return std::nullopt;
  std::string plain = in_ascii(written, grouping);
  const std::string_view text = plain;
  const std::string_view whole = text.substr(0, text.find(decimal));
  if (text.find(grouping, whole.size()) != std::string_view::npos) return std::nullopt;
  if (whole.find(grouping) != std::string_view::npos && !is_grouped(whole, grouping)) {
    return std::nullopt;
  }
  std::erase(plain, grouping);
  std::ranges::replace(plain, decimal, '.');
  return to_real(plain);
}

std::optional<double> read_with_point(std::string_view text) {
  const auto plain = to_real(text);
  return plain ? plain : read_with_marks(text, '.', ',');
}

std::optional<double> read_with_comma(std::string_view text) {
  double plain = 0;
  const char* const end = text.data() + text.size();
  const fast_float::parse_options comma(fast_float::chars_format::general, ',');
  const auto result = fast_float::from_chars_advanced(text.data(), end, plain, comma);
  if (result.ec == std::errc{} && result.ptr == end) return plain;
  return read_with_marks(text, ',', '.');
}

}  // namespace

DecimalMark proven_mark(std::string_view text) {
  if (text.find_first_of(".,") == std::string_view::npos) return DecimalMark::automatic;
  const bool point = read_with_point(text).has_value();
  const bool comma = read_with_comma(text).has_value();
  // Without a comma, 1.234.567 may as well be a name.
  if (point == comma || (comma && text.find(',') == std::string_view::npos)) {
    return DecimalMark::automatic;
  }
  return point ? DecimalMark::point : DecimalMark::comma;
}

std::optional<double> to_decimal(std::string_view text, DecimalMark mark) {
  if (mark == DecimalMark::comma) {
    const auto value = read_with_comma(text);
    return value ? value : to_real(text);
  }
  if (const auto plain = to_real(text)) return plain;
  const auto with_point = read_with_point(text);
  if (mark == DecimalMark::point) return with_point;
  const auto with_comma = read_with_comma(text);
  if (with_point && with_comma && with_point != with_comma) return std::nullopt;
  return with_point ? with_point : with_comma;
}

bool looks_numeric(std::string_view text) { return read_with_point(text) || read_with_comma(text); }

std::string why_no_number(std::string_view text) {
  const auto value = read_with_comma(text);
  if (value && std::isfinite(*value)) {
    return fmt::format(
        "the decimal mark in {} is in doubt: decide with `decimal=comma` or `decimal=point`",
        excerpt(text));
  }
  return "expected a finite number, found " + (text.empty() ? "nothing" : excerpt(text));
}

}  // namespace fovea
