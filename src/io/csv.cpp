#include "fovea/io/csv.hpp"

#include <csv.h>

#include <algorithm>
#include <cmath>

#include "fovea/io/tokenizer.hpp"

namespace fovea {
namespace {

/// Apostrophes in front are passed over: a name that looks guarded needs a guard of its own, or
/// the reader would take its apostrophe away.
bool needs_guard(std::string_view text) {
  const std::size_t first = text.find_first_not_of('\'');
  if (first == std::string_view::npos) return false;
  const char c = text[first];
  if (c != '+' && c != '-') return c == '=' || c == '@' || c == '\t' || c == '\r';
  return !std::isfinite(to_real(text.substr(first)).value_or(NAN));
}

bool needs_quotes(std::string_view text) {
  const auto is_special = [](char c) {
    return c == ',' || c == ';' || c == '"' || static_cast<unsigned char>(c) < ' ';
  };
  const bool opens_comment = text.starts_with('#') || text.starts_with('%');
  return opens_comment || trimmed(text).size() != text.size() ||
         std::ranges::any_of(text, is_special);
}

void append_quoted_as_needed(std::string& out, std::string_view text) {
  if (!needs_quotes(text)) {
    out += text;
    return;
  }
  const std::size_t start = out.size();
  out.resize(start + csv_write(nullptr, 0, text.data(), text.size()));
  csv_write(out.data() + start, out.size() - start, text.data(), text.size());
}

}  // namespace

void append_csv_field(std::string& out, std::string_view text) {
  if (needs_guard(text)) {
    append_quoted_as_needed(out, std::string(1, '\'').append(text));
  } else {
    append_quoted_as_needed(out, text);
  }
}

std::string_view without_formula_guard(std::string_view field) {
  return field.starts_with('\'') && needs_guard(field) ? field.substr(1) : field;
}

}  // namespace fovea
