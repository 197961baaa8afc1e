#include "io/graph/edge_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"

namespace fovea {
namespace {

std::size_t searched_rows(const Opening& opening) {
  return std::min(opening.rows.size(), most_title_rows);
}

std::string row_excerpt(const Opening& opening, std::size_t row) {
  const std::string between(1, opening.separator == '\t' ? ' ' : opening.separator);
  return excerpt(fmt::format("{}", fmt::join(opening.rows[row].cells, between)));
}

std::optional<std::size_t> find_known_header(const Opening& opening) {
  for (std::size_t row = 0; row < searched_rows(opening); ++row) {
    const Cells& cells = opening.rows[row].cells;
    // `node1 node2` may be an edge; the names then come back, and any weight is a number.
    const bool is_edge = opening.recurs_below(row) || std::ranges::any_of(cells, looks_numeric);
    if (find_end_columns(cells) && opening.can_be_header(row) && !is_edge) return row;
  }
  return std::nullopt;
}

bool is_full_row(const Opening& opening, std::size_t row) {
  // A short row is a title, unless it has the names that R makes up for its columns.
  const bool from_r = opening.cell(row, 0) == "V1";
  return (from_r ? opening.header_at(row).size() : filled_width(opening.rows[row].cells)) ==
         opening.width;
}

/// Whether the row has text in every column in which the later rows have numbers.
bool is_text_over_numbers(const Opening& opening, std::size_t row) {
  bool found = false;
  for (std::size_t column = 0; column < opening.width; ++column) {
    if (!opening.is_numeric(column)) continue;
    if (looks_numeric(opening.cell(row, column))) return false;
    found = true;
  }
  // One column of numbers proves nothing if it holds names, as in a list of `user 17`.
  const bool one_end = opening.is_numeric(0) != opening.is_numeric(1);
  return found && (!one_end || !opening.recurs_below(row));
}

/// Whether the row can be taken for an edge, which ends the search for a header.
bool looks_like_edge(const Opening& opening, std::size_t row) {
  if (opening.recurs_below(row)) return true;
  if (!opening.is_numeric(0) || !opening.is_numeric(1)) {
    return is_full_row(opening, row) && !is_text_over_numbers(opening, row);
  }
  const bool first = looks_numeric(opening.cell(row, 0));
  const bool second = looks_numeric(opening.cell(row, 1));
  const bool lone = filled_width(opening.rows[row].cells) == 1;
  return (first && (second || lone)) || ((first || second) && is_full_row(opening, row));
}

/// pandas heads unnamed columns with 0, 1, 2 after an empty cell for its index.
bool is_numbered_header(const Opening& opening, std::size_t row) {
  return opening.cell(row, 0).empty() && opening.cell(row, 1) == "0" && opening.cell(row, 2) == "1";
}

struct Start {
  std::optional<std::size_t> header;
  std::size_t first_row = 0;
};

Start find_start(const Opening& opening, std::optional<bool> has_header) {
  if (has_header == false) return {};
  if (const auto row = find_known_header(opening)) return {row, *row + 1};
  if (is_numbered_header(opening, 0)) return {0, 1};
  Start start;
  for (std::size_t& row = start.first_row; row < searched_rows(opening); ++row) {
    if (has_header == true && is_full_row(opening, row)) return {row, row + 1};
    if (!has_header && looks_like_edge(opening, row)) break;
    if (is_full_row(opening, row)) start.header = row;
  }
  if (start.header > 0 && is_full_row(opening, *start.header - 1) &&
      is_units_row(opening.rows[*start.header].cells) &&
      !is_units_row(opening.rows[*start.header - 1].cells)) {
    --*start.header;
  }
  if (start.header) return {start.header, *start.header + 1};
  // Among names that are text, an odd row is more likely a fault than a title.
  const bool numbered = opening.is_numeric(0) && opening.is_numeric(1);
  return numbered && start.first_row < searched_rows(opening) ? start : Start{};
}

/// Gephi gives each edge's direction in a column.
bool has_directed_type(const Opening& opening, const Cells& header, std::size_t first_row) {
  const auto column = find_key(header, "type");
  for (std::size_t row = first_row; column && row < opening.rows.size(); ++row) {
    if (column_key(opening.cell(row, *column)) == "directed") return true;
  }
  return false;
}

/// The first full row, if it is all text and its names do not come back.
std::optional<std::size_t> find_doubtful_row(const Opening& opening) {
  std::size_t row = 0;
  while (row < searched_rows(opening) && !is_full_row(opening, row)) ++row;
  const bool doubtful = row + 1 < opening.rows.size() && opening.width > 1 &&
                        std::ranges::none_of(opening.rows[row].cells, looks_numeric) &&
                        !opening.recurs_below(row);
  return doubtful ? std::optional(row) : std::nullopt;
}

bool joins_numbers(const Opening& opening, std::size_t row, const EndColumns& ends) {
  return looks_numeric(opening.cell(row, ends.source)) &&
         looks_numeric(opening.cell(row, ends.target));
}

bool mostly_joins_numbers(const Opening& opening, const EdgeLayout& layout) {
  int balance = 0;
  for (std::size_t row = layout.first_row; row < opening.rows.size(); ++row) {
    if (!opening.rows[row].repeats) balance += joins_numbers(opening, row, layout.ends) ? 1 : -1;
  }
  return balance > 0;
}

/// Whether the row under the header describes the columns, as `id,id,kg` and `[name],[name]` do.
bool has_units_row(const Opening& opening, const EdgeLayout& layout) {
  const std::size_t row = layout.first_row;
  if (row + 1 >= opening.rows.size() || opening.recurs_below(row)) return false;
  const Cells& cells = opening.rows[row].cells;
  if (std::ranges::any_of(cells, looks_numeric)) return false;
  if (joins_numbers(opening, row + 1, layout.ends)) return true;
  // A short name such as `m` may be a unit, so the two ends prove nothing unless they are equal.
  const std::string_view source = opening.cell(row, layout.ends.source);
  const std::string_view target = opening.cell(row, layout.ends.target);
  const Cells& below = opening.rows[row + 1].cells;
  if (!is_units_row(cells) || is_units_row(below)) return false;
  return source == target || source.starts_with('[') || source.starts_with('(') ||
         std::ranges::any_of(below, looks_numeric);
}

std::optional<std::size_t> type_column(const std::string& path, const Opening& opening,
                                       const Cells& header, const std::string& wanted,
                                       const EdgeLayout& layout) {
  if (wanted == "none") return std::nullopt;
  if (!wanted.empty()) {
    if (const auto column = find_key(header, column_key(wanted))) return column;
    const std::int64_t number = to_integer(wanted).value_or(0);
    if (number >= 1 && std::cmp_less_equal(number, opening.width)) return number - 1;
    throw InputError(path, "--type " + excerpt(wanted) + " is no column");
  }
  for (const char* key :
       {"type", "edgetype", "relation", "predicate", "layer", "interaction", "kind"}) {
    const auto column = find_key(header, key);
    if (!column || layout.first_row >= opening.rows.size()) continue;
    if (!column_key(opening.cell(layout.first_row, *column)).ends_with("directed")) return column;
  }
  return layout.type;
}

}  // namespace

EdgeLayout find_edge_layout(const std::string& path, const Opening& opening,
                            const GraphReadOptions& options) {
  EdgeLayout layout;
  if (opening.rows.empty()) return layout;
  const Start start = find_start(opening, options.header);
  layout.first_row = start.first_row;
  opening.note_titles(start.header.value_or(start.first_row), path, layout.notes);
  const auto note_reading = [&](std::size_t row, std::string_view reading) {
    if (options.header) return;
    layout.notes.push_back(fmt::format("{}:{}: took {} for {}", path, opening.rows[row].line,
                                       row_excerpt(opening, row), reading));
  };
  const Cells header = start.header ? opening.header_at(*start.header) : Cells();
  const bool triples = options.format == GraphFormat::triples;
  if (triples) {
    layout.ends = {.source = 0, .target = 2, .directed = true};
    layout.type = 1;
  }
  if (const auto ends = find_end_columns(header)) {
    layout.ends = *ends;
    layout.ends.directed =
        triples || ends->directed || has_directed_type(opening, header, start.first_row);
  } else if (start.header) {
    if (header[0].empty() && header.size() > 2) layout.ends = {.source = 1, .target = 2};
    note_reading(*start.header, "a header; --header no makes it an edge");
  } else if (const auto row = find_doubtful_row(opening)) {
    note_reading(*row, "an edge; --header yes makes it a header");
  }
  if (start.header && !options.header && has_units_row(opening, layout)) {
    note_reading(layout.first_row++, "a row of units; --header yes makes it an edge");
  }
  layout.heading = Heading(opening, layout.first_row);
  layout.numbered = mostly_joins_numbers(opening, layout);
  layout.type = type_column(path, opening, header, options.type, layout);
  choose_weight_column(path, opening, header,
                       triples && options.weight.empty() ? "none" : options.weight, layout);
  return layout;
}

}  // namespace fovea
