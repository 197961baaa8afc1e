#include "io/opening.hpp"

#include <fmt/core.h>

#include <array>
#include <map>
#include <set>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"

namespace fovea {
namespace {

constexpr std::size_t opening_rows = 1000;

/// False if the text has more.
bool sample_rows(TextSource text, char separator, std::vector<Opening::Row>& rows) try {
  RecordReader records(text, separator);
  while (rows.size() < opening_rows && records.next()) {
    const auto fields = records.fields();
    if (rows.empty() && lower_case(fields[0]).starts_with("sep=")) continue;
    const bool repeats =
        std::ranges::any_of(std::span(rows).first(std::min(rows.size(), most_title_rows)),
                            [&](auto& row) { return std::ranges::equal(row.cells, fields); });
    rows.push_back(
        {Cells(fields.begin(), fields.end()), records.first_line(), text.lines_read(), repeats});
  }
  return rows.size() < opening_rows;
} catch (const InputError&) {
  // The preview may end inside a quoted field. A real fault is met again by the real reading.
  if (rows.size() < most_title_rows) throw;
  return false;
}

/// Cells that prove both marks, as the name `1,2` and the weight `0.5` do, settle nothing.
DecimalMark shown_mark(const std::vector<Opening::Row>& rows) {
  std::set<DecimalMark> shown;
  for (const auto& row : rows) {
    for (const std::string& cell : row.cells) shown.insert(proven_mark(cell));
  }
  shown.erase(DecimalMark::automatic);
  return shown.size() == 1 ? *shown.begin() : DecimalMark::automatic;
}

}  // namespace

Opening::Opening(const TextSource& source, DecimalMark decimal, std::optional<char> separator)
    : path(source.path()),
      separator(separator ? *separator : choose_separator(source.preview())),
      decimal(decimal) {
  TextSource text = source.preview();
  for (std::string_view line; text.next_line(line);) {
    line = trimmed(line);
    if (is_ruling(line)) continue;
    if (!line.empty() && !is_comment(line)) break;
    if (line.size() > 1) comments.emplace_back(trimmed(line.substr(1)));
  }
  complete = sample_rows(source.preview(), this->separator, rows) && source.all_ahead();
  if (rows.size() < 2 && !source.all_ahead()) {
    source.fail_file(fmt::format("no rows of data in the first {} bytes", source.ahead().size()));
  }
  std::map<std::size_t, std::size_t> counts;
  for (const Row& row : rows) {
    const std::size_t filled = filled_width(row.cells);
    if (filled > 1 && ++counts[filled] >= counts[width]) width = filled;
  }
  if (decimal == DecimalMark::automatic) this->decimal = shown_mark(rows);
}

std::string_view Opening::cell(std::size_t row, std::size_t column) const {
  return row < rows.size() && column < rows[row].cells.size() ? rows[row].cells[column]
                                                              : std::string_view();
}

bool Opening::holds_values(std::size_t column) const {
  int balance = 0;
  for (std::size_t row = rows.size() / 2; row < rows.size(); ++row) {
    const std::string_view text = cell(row, column);
    if (is_missing_value(text)) continue;
    balance += looks_numeric(text) || looks_like_date(text) ? 1 : rows[row].repeats ? 0 : -1;
  }
  return balance > 0;
}

bool Opening::counts_rows(std::size_t row) const {
  for (std::size_t k = row, count = cell(row, 0) == "0" ? 0 : 1; k < rows.size(); ++k) {
    if (cell(k, 0) != std::to_string(count++)) return false;
  }
  return row < rows.size();
}

void Opening::skip_to(std::size_t row, TextSource& source) const {
  if (rows.empty()) return;
  const std::int64_t last = row == 0 ? rows[0].line - 1 : rows[row - 1].last_line;
  for (std::string_view skipped; source.lines_read() < last && source.next_line(skipped);) {
  }
}

std::string Opening::about(std::size_t row, std::string_view text) const {
  return fmt::format("{}:{}: {}", path, rows[std::min(row, rows.size() - 1)].line, text);
}

void Opening::ask(std::size_t row, std::string_view question) const {
  constexpr std::size_t shown_rows = 3;
  constexpr std::size_t shown_cells = 8;
  std::string text = about(row, question) + ". The first rows are read as";
  for (std::size_t k = row; k < std::min(rows.size(), row + shown_rows); ++k) {
    text += "\n ";
    for (std::size_t column = 0; column < std::min(rows[k].cells.size(), shown_cells); ++column) {
      text += fmt::format(" {}:{}", column + 1, excerpt(cell(k, column)));
    }
    if (rows[k].cells.size() > shown_cells) text += " ...";
  }
  throw InputError(text);
}

bool is_missing_value(std::string_view text) {
  constexpr auto words = std::to_array<std::string_view>({"na", "n/a", "#n/a", "nan", "null"});
  if (text.empty()) return true;
  return text.size() <= 4 && std::ranges::find(words, lower_case(text)) != words.end();
}

bool looks_like_date(std::string_view text) {
  return text.size() > 3 && text.find_first_of("0123456789") == 0 &&
         text.find_first_of("-/:") < text.size() &&
         text.find_first_not_of("0123456789-/:.+TZ ") > text.size() && !looks_numeric(text);
}

}  // namespace fovea
