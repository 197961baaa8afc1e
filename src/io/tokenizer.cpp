#include "fovea/io/tokenizer.hpp"

#include <fast_float/fast_float.h>
#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace fovea {
namespace {

constexpr std::string_view blank_characters = " \t\f\v";

std::string_view without_plus(std::string_view text) {
  return text.starts_with('+') && !text.starts_with("+-") ? text.substr(1) : text;
}

}  // namespace

std::optional<double> to_real(std::string_view text) {
  text = without_plus(text);
  double value = 0;
  const auto result = fast_float::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<std::int64_t> to_integer(std::string_view text) {
  text = without_plus(text);
  std::int64_t value = 0;
  const auto result = std::from_chars(text.data(), text.data() + text.size(), value);
  if (result.ec != std::errc{} || result.ptr != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\u00A0";
  const auto is_blank = [](char c) { return std::ranges::count(blank_characters, c) > 0; };
  for (std::size_t size = 0; !text.empty() && size != text.size();) {
    size = text.size();
    if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
    if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
    while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

Tokenizer::Tokenizer(TextSource& source, std::string comment_marks, std::string_view separators)
    : source_(source), comment_marks_(std::move(comment_marks)) {
  for (const std::string_view blanks : {blank_characters, separators}) {
    for (const char c : blanks) blank_[static_cast<unsigned char>(c)] = true;
  }
}

bool Tokenizer::next_line_or_empty() {
  while (source_.next_line(rest_)) {
    skip(0);
    if (rest_.empty()) return true;
    if (std::ranges::count(comment_marks_, rest_.front()) == 0 && !is_fence(rest_)) return true;
  }
  rest_ = {};
  return false;
}

bool Tokenizer::next_line() {
  while (next_line_or_empty()) {
    if (has_word()) return true;
  }
  return false;
}

bool Tokenizer::seek_word() { return has_word() || next_line(); }

std::string_view Tokenizer::peek() const {
  std::size_t length = 0;
  while (length < rest_.size() && !is_blank(rest_[length])) ++length;
  return rest_.substr(0, length);
}

void Tokenizer::skip(std::size_t bytes) {
  while (bytes < rest_.size() && is_blank(rest_[bytes])) ++bytes;
  rest_.remove_prefix(bytes);
}

std::string_view Tokenizer::word(std::string_view what) {
  if (!has_word()) fail_expecting(what);
  const std::string_view text = peek();
  skip(text.size());
  return text;
}

std::int64_t Tokenizer::integer(std::string_view what, std::int64_t lowest, std::int64_t highest) {
  const std::string_view digits = without_plus(rest_);
  const char* const end = digits.data() + digits.size();
  std::int64_t value = 0;
  const auto result = std::from_chars(digits.data(), end, value);
  const bool whole = result.ec == std::errc{} && (result.ptr == end || is_blank(*result.ptr));
  if (!whole || value < lowest || value > highest) {
    if (highest < INT64_MAX) fail_expecting(fmt::format("{} from {} to {}", what, lowest, highest));
    if (lowest > INT64_MIN) fail_expecting(fmt::format("{} of at least {}", what, lowest));
    fail_expecting(what);
  }
  skip(result.ptr - rest_.data());
  return value;
}

double Tokenizer::real(std::string_view what) {
  const std::string_view text = peek();
  std::optional<double> value = to_real(text);
  if (const std::size_t mark = value ? text.size() : text.find_first_of("dD"); mark < text.size()) {
    value = to_real(std::string(text).replace(mark, 1, 1, 'e'));  // Fortran's exponent
  }
  if (!value || !std::isfinite(*value)) fail_expecting(fmt::format("{} (a finite number)", what));
  skip(text.size());
  return *value;
}

void Tokenizer::end_line() const {
  if (has_word()) fail_expecting("the end of the line");
}

void Tokenizer::fail_expecting(std::string_view what) const {
  fail(fmt::format("expected {}, found {}", what, has_word() ? excerpt(peek()) : "nothing"));
}

}  // namespace fovea
