#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/opening.hpp"

namespace fovea {
namespace {

constexpr std::size_t sampled_lines = 200;
constexpr std::string_view declaration = "sep=";

bool holds(std::string_view line, char c) { return line.find(c) != std::string_view::npos; }

/// The first records, each quoted field reduced to one letter and networkx's attributes cut off.
std::vector<std::string> bare_lines(TextSource& text) {
  std::vector<std::string> lines;
  std::string bare;
  bool in_quotes = false;
  for (std::string_view line; lines.size() < sampled_lines && text.next_line(line);) {
    const std::string_view content = trimmed(line);
    if (!in_quotes && (content.empty() || is_comment(content) || is_ruling(content))) continue;
    if (line.ends_with('}')) line = line.substr(0, line.find("{'"));
    for (const char c : line) {
      const bool starts_field = bare.empty() || holds(" \t,;|\"", bare.back());
      if (c == '"' && (in_quotes || starts_field)) in_quotes = !in_quotes;
      if (!in_quotes) bare += c;
    }
    if (!in_quotes) lines.push_back(std::exchange(bare, ""));
  }
  return lines;
}

/// Whether the line is like `a b 0,5` or `0,5 1,5`, and not like `1, 2` or `Gate 1,2`.
bool commas_are_decimal(std::string_view line) {
  TextSource text("", line);
  Tokenizer words(text);
  int count = 0;
  bool all_numbers = true;
  for (; words.seek_word(); ++count) {
    const std::string_view word = words.word("");
    const bool is_number = looks_numeric(word) && !word.starts_with(',') && !word.ends_with(',');
    if (holds(word, ',') && !is_number) return false;
    all_numbers = all_numbers && is_number;
  }
  return count > (all_numbers ? 1 : 2);
}

/// Whether spaces occur, and only between numbers, as in `1 2<tab>0.5`.
bool spaces_only_part_numbers(const std::vector<std::string>& lines) {
  bool found = false;
  for (const std::string& line : lines) {
    if (!holds(trimmed(line), ' ')) continue;
    if (line.find_first_not_of("0123456789+-.eE \t") != std::string::npos) return false;
    found = true;
  }
  return found;
}

/// Whether the bars belong to names, as in `sp|P1|X sp|P2|Y`: every word then has as many.
bool has_spaced_bars(std::string_view line) {
  const std::size_t space = trimmed(line).find(' ');
  if (space == std::string_view::npos || line.starts_with('|')) return false;
  const auto bars = std::ranges::count(trimmed(line).substr(0, space), '|');
  return 2 * bars == std::ranges::count(line, '|');
}

bool separates(const std::vector<std::string>& lines, char candidate) {
  std::size_t with = 0;
  std::size_t without = 0;
  std::size_t titles = 0;
  for (const std::string& line : lines) {
    // A tab at the end is a trailing blank.
    const bool uses = holds(candidate == '\t' ? trimmed(line) : line, candidate) &&
                      (candidate != ',' || !commas_are_decimal(line)) &&
                      (candidate != '|' || !has_spaced_bars(line));
    const bool lone = trimmed(line).find_first_of(" \t;,") == std::string_view::npos;
    if (uses) {
      ++with;
    } else if (!lone) {
      ++(with == 0 ? titles : without);
    }
  }
  return with > without && titles < most_title_rows && (with > 1 || titles == 0);
}

}  // namespace

char choose_separator(TextSource text) {
  const std::vector<std::string> lines = bare_lines(text);
  if (!lines.empty() && lines[0].size() == declaration.size() + 1 &&
      lower_case(lines[0]).starts_with(declaration)) {
    return lines[0].back();
  }
  const auto has_borders = [](auto& line) { return line.starts_with('|') && line.ends_with('|'); };
  if (2 * std::ranges::count_if(lines, has_borders) > std::ssize(lines)) return '|';
  for (const char candidate : {'\t', ';', ',', '|'}) {
    if (!separates(lines, candidate)) continue;
    return candidate == '\t' && spaces_only_part_numbers(lines) ? blanks : candidate;
  }
  return blanks;
}

}  // namespace fovea
