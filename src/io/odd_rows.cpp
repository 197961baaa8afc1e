#include "io/odd_rows.hpp"

#include <array>

#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"

namespace fovea {
namespace {

constexpr auto usual_units = std::to_array<std::string_view>(
    {"",  "s",  "sec", "seconds", "ms", "us", "min", "h",  "v", "mv", "volt", "volts", "a", "ma",
     "m", "mm", "cm",  "m/s",     "hz", "n",  "nm",  "kg", "k", "°c", "pa",   "bar",   "%", "rad"});

constexpr auto summary_words = std::to_array<std::string_view>(
    {"total", "totals", "subtotal", "grand", "sum", "mean", "average", "summe"});

}  // namespace

bool is_units_row(const Cells& cells) {
  const auto values = std::span(cells).subspan(1);
  if (std::ranges::all_of(values, is_missing_value) && column_key(cells[0]) != "s") return false;
  const auto is_unit = [](const std::string& cell) {
    return cell.starts_with('[') || cell.starts_with('(') ||
           std::ranges::find(usual_units, column_key(cell)) != usual_units.end();
  };
  return std::ranges::none_of(cells, looks_numeric) &&
         2 * std::ranges::count_if(cells, is_unit) >= std::ssize(cells);
}

bool opens_summary(std::string_view first_cell) {
  const std::string word = lower_case(first_cell.substr(0, first_cell.find_first_of(" :")));
  if (word.starts_with('(')) return to_integer(word.substr(1)).has_value();
  return std::ranges::find(summary_words, word) != summary_words.end();
}

Heading::Heading(const Opening& opening, std::size_t first_row) {
  for (const Opening::Row& row : std::span(opening.rows).first(first_row)) {
    if (!std::ranges::all_of(row.cells, looks_numeric)) rows_.push_back(row.cells);
  }
}

}  // namespace fovea
