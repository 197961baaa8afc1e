#include "io/table_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"

namespace fovea {
namespace {

/// Columns that say which row is which.
constexpr auto key_columns = std::to_array<std::string_view>(
    {"t", "time", "timestamp", "date", "datetime", "node", "nodeid", "id", "name"});

bool has_key_column(const Cells& cells) {
  return std::ranges::any_of(key_columns,
                             [&](auto key) { return find_key(cells, key).has_value(); });
}

class HeaderSearch {
 public:
  explicit HeaderSearch(const Opening& opening)
      : opening_(opening), limit_(std::min(opening.rows.size(), most_title_rows)) {
    for (std::size_t column = 0; column < opening.width; ++column) {
      if (opening.is_numeric(column)) numeric_.push_back(column);
    }
  }

  /// The row that names all `wanted` columns, or the two ends of a pair.
  [[nodiscard]] std::optional<std::size_t> by_names(const Cells& wanted) const {
    for (std::size_t row = 0; row < limit_; ++row) {
      const Cells& cells = opening_.rows[row].cells;
      const auto is_there = [&](const auto& name) {
        return find_key(cells, column_key(name)).has_value();
      };
      const bool named = std::ranges::all_of(wanted, is_there) ||
                         (find_end_columns(cells) && !opening_.recurs_below(row));
      if (named && opening_.can_be_header(row)) return row;
    }
    return std::nullopt;
  }

  /// The first full row that names a key column, above the first row of numbers.
  [[nodiscard]] std::optional<std::size_t> by_key_column() const {
    for (std::size_t row = 0; row < limit_; ++row) {
      if (!is_full(row)) continue;
      if (has_key_column(opening_.rows[row].cells) && !is_data(row, 1)) return row;
      if (is_data(row, 0)) break;
    }
    return std::nullopt;
  }

  /// The first full row with text where the later ones have numbers.
  [[nodiscard]] std::optional<std::size_t> by_text() const {
    for (std::size_t row = 0; row < limit_; ++row) {
      if (!is_full(row)) continue;
      if (is_data(row, 0)) break;
      if (numbers_in(row, 0) == 0) return row;
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_numbers() const { return !numeric_.empty(); }
  [[nodiscard]] std::size_t numbers_in(std::size_t row, std::size_t first_column) const {
    return std::ranges::count_if(numeric_, [&](std::size_t column) {
      return column >= first_column && looks_numeric(opening_.cell(row, column));
    });
  }

 private:
  [[nodiscard]] bool is_full(std::size_t row) const {
    const std::size_t names = opening_.header_at(row).size();
    const std::size_t below = opening_.rows[std::min(row + 1, limit_ - 1)].cells.size();
    return names >= opening_.width && names <= std::max(opening_.width, below);
  }

  /// Whether the row has numbers, and no text in their columns. With `first_column` 1, the names
  /// 0, 1, 2... that pandas gives to columns are not taken for data.
  [[nodiscard]] bool is_data(std::size_t row, std::size_t first_column) const {
    if (first_column > 0 && opening_.cell(row, first_column) == "0") return false;
    return numbers_in(row, 0) > 0 && std::ranges::all_of(numeric_, [&](std::size_t column) {
             const std::string_view text = opening_.cell(row, column);
             return looks_numeric(text) || is_missing_value(text);
           });
  }

  const Opening& opening_;
  std::size_t limit_;
  std::vector<std::size_t> numeric_;
};

std::optional<std::size_t> find_header(const HeaderSearch& search, const Cells& wanted) {
  if (const auto row = wanted.empty() ? search.by_key_column() : search.by_names(wanted))
    return row;
  if (wanted.empty() || search.has_numbers()) return search.by_text();
  // Without numbers below it, an unknown header cannot be told from data.
  return has_key_column(wanted) ? search.by_key_column() : std::nullopt;
}

/// The wanted columns first: by name, or else the first that are left.
std::vector<std::size_t> order_columns(const Cells& header, const Cells& wanted) {
  const bool spare = wanted.empty() ? has_key_column(header) : header.size() > wanted.size();
  std::vector<std::size_t> rest;
  for (std::size_t column = header[0].empty() && spare ? 1 : 0; column < header.size(); ++column) {
    rest.push_back(column);
  }
  std::vector<std::optional<std::size_t>> named;
  for (const std::string& name : wanted) {
    named.push_back(find_key(header, column_key(name)));
    std::erase(rest, named.back());
  }
  std::vector<std::size_t> order;
  order.reserve(header.size());
  auto next = rest.begin();
  for (const auto& column : named) order.push_back(column ? *column : *next++);
  order.insert(order.end(), next, rest.end());
  return order;
}

}  // namespace

bool is_key_column(std::string_view name) { return has_key_column({std::string(name)}); }

TableLayout find_table_layout(const std::string& path, const Opening& opening, const TableOptions& options) {
  const Cells& wanted = options.columns;
  if (opening.rows.empty()) throw InputError(path, "the file has no rows");
  TableLayout layout;
  const HeaderSearch search(opening);
  if (const auto row = find_header(search, wanted)) {
    layout.header = opening.header_at(*row);
    layout.first_row = *row + 1;
    opening.note_titles(*row, path, layout.notes);
    if (layout.first_row < opening.rows.size() && search.has_numbers() &&
        is_units_row(opening.rows[layout.first_row].cells)) {
      const std::int64_t line = opening.rows[layout.first_row++].line;
      layout.notes.push_back(fmt::format("{}:{}: skipped a row of units", path, line));
    }
    // Without numbers, a row that equals the header may be data.
    if (search.has_numbers()) layout.heading = Heading(opening, layout.first_row);
  } else if (!wanted.empty()) {
    layout.header = opening.width == options.usual_header.size() ? options.usual_header : wanted;
    layout.header.resize(std::max(opening.width, opening.rows[0].cells.size()));
  } else if (const auto names = opening.header_in_comment()) {
    layout.header = *names;
  } else {
    throw InputError(
        path, opening.rows[0].line,
        "expected a header that names the columns, found " + excerpt(opening.cell(0, 0)));
  }
  if (layout.header.size() < wanted.size()) {
    throw InputError(path, opening.rows[std::max<std::size_t>(layout.first_row, 1) - 1].line,
                     fmt::format("expected the columns {}, found {}", fmt::join(wanted, ","),
                                 counted(std::ssize(layout.header), "column")));
  }
  if (options.picked.empty()) layout.columns = order_columns(layout.header, wanted);
  for (const std::string& name : options.picked) {
    const std::size_t column = find_key(layout.header, column_key(name)).value_or(to_integer(name).value_or(0) - 1);
    if (column >= layout.header.size()) throw InputError(path, "has no column " + excerpt(name));
    layout.columns.push_back(column);
  }
  return layout;
}

}  // namespace fovea
