#include "fovea/io/table.hpp"

#include <fmt/core.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "fovea/core/error.hpp"
#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/memory_files.hpp"
#include "io/opening.hpp"
#include "io/string_exchange.hpp"

namespace fovea {
namespace {

/// The user's choice, or else the wanted columns first: by name, or else the first that are left.
std::vector<std::size_t> order_columns(const std::string& path, const Cells& names,
                                       const TableOptions& options) {
  const Cells& wanted = options.columns;
  if (names.size() < std::max<std::size_t>(wanted.size(), 1)) {
    throw InputError(path, fmt::format("expected the columns {}, found {}", fmt::join(wanted, ","),
                                       counted(std::ssize(names), "column")));
  }
  std::vector<std::size_t> order;
  for (const std::string& word : options.picked) {
    const auto column = pick_column(names, word);
    if (!column) throw InputError(path, "has no column " + excerpt(word));
    order.push_back(*column);
  }
  if (!order.empty()) return order;
  const bool has_index = names[0].empty() && (wanted.empty() ? find_key(names, row_keys).has_value()
                                                             : names.size() > wanted.size());
  order.resize(names.size() - (has_index ? 1 : 0));
  std::iota(order.begin(), order.end(), has_index ? 1 : 0);
  for (const std::string& name : wanted) std::erase(order, find_key(names, column_key(name)));
  for (std::size_t k = 0; k < wanted.size(); ++k) {
    if (const auto column = find_key(names, column_key(wanted[k])))
      order.insert(order.begin() + static_cast<std::ptrdiff_t>(k), *column);
  }
  return order;
}

Header table_header(const Opening& opening, const TableOptions& options) {
  if (opening.rows.empty()) throw InputError(opening.path, "the file has no rows");
  HeaderClues clues{
      .rows = options.columns.empty() ? HeaderClues::Rows::named : HeaderClues::Rows::pairs,
      .names = options.picked};
  std::erase_if(clues.names, [](auto& word) { return to_integer(word).has_value(); });
  if (clues.names.empty()) clues.names = options.columns;
  Header header = find_header(opening, clues);
  if (!header.names.empty()) return header;
  if (options.columns.empty()) opening.ask(0, "expected a header that names the columns");
  header.names =
      opening.width == options.usual_header.size() ? options.usual_header : options.columns;
  header.names.resize(std::max(opening.width, opening.rows[0].cells.size()));
  return header;
}

}  // namespace

class TableBuilder {
 public:
  static Table read(TextSource& source, const TableOptions& options) {
    const Opening opening(source, options.decimal);
    const Header header = table_header(opening, options);
    const std::vector<std::size_t> columns = order_columns(source.path(), header.names, options);
    Table table;
    table.path_ = source.path();
    table.decimal_ = opening.decimal;
    table.notes_ = header.notes;
    table.cells_.resize(columns.size());
    for (const std::size_t column : columns) {
      table.header_.push_back(header.names[column]);
      const bool packs = options.packs_numbers && !table.places_.empty() &&
                         !find_key({header.names[column]}, row_keys) &&
                         opening.holds_values(column);
      table.places_.push_back(packs ? table.packed_columns_++ : -1);
    }

    opening.skip_to(header.first_row, source);
    source.start_slice();
    table.numbers_.reserve(source.expected_lines() * table.packed_columns_ * 9 / 8);
    RecordReader records(source, opening.separator);
    const std::size_t width = header.names.size();
    for (records.expect(width, !header.is_comment); records.next();) {
      const auto fields = records.fields();
      if (header.has(fields)) continue;
      if (fields.size() < width || filled_width(fields) > width) {
        source.fail(fmt::format("expected {}, found {} in the row that starts with {}",
                                counted(std::ssize(header.names), "column"), fields.size(),
                                excerpt(fields[0])));
      }
      const std::size_t row = table.rows();
      table.lines_.add(row, records.first_line());
      for (std::size_t k = 0; k < columns.size(); ++k) add_cell(table, row, k, fields[columns[k]]);
    }
    return table;
  }

  /// Its rows count as lines, from 1.
  static Table from_memory(const std::string& path, const TableOptions& options) {
    const auto& [header, columns] = std::get<MemoryTable>(*memory_file(path));
    Table table;
    table.decimal_ = DecimalMark::point;
    table.lines_.add(0, 1);
    for (const std::size_t column : order_columns(path, header, options)) {
      table.header_.push_back(header[column]);
      table.cells_.push_back(columns[column]);
    }
    return table;
  }

  static Table read(MPI_Comm comm, const std::string& path, const TableOptions& options) {
    Table table;
    if (memory_file(path) != nullptr) {
      agree(comm, [&] {
        if (rank_of(comm) == 0) table = from_memory(path, options);
      });
    } else {
      const std::int64_t lines_before = read_in_slices(
          comm, path, [&](TextSource& source) { table = read(source, options); },
          [&] { table = {}; }, options.slice_threshold);
      table.lines_.shift(lines_before);
    }
    table.path_ = path;
    broadcast(comm, table.decimal_);
    broadcast(comm, table.places_);
    broadcast(comm, table.packed_columns_);
    broadcast_strings(comm, table.header_);
    broadcast_strings(comm, table.notes_);
    table.cells_.resize(table.header_.size());
    return table;
  }

 private:
  static void add_cell(Table& table, std::size_t row, std::size_t column, std::string_view text) {
    if (table.places_[column] < 0) return table.cells_[column].push_back(text);
    const double value = to_decimal(text, table.decimal_).value_or(NAN);
    table.numbers_.push_back(std::isfinite(value) ? value : NAN);
    if (!std::isfinite(value) && !is_missing_value(text)) table.strays_[{column, row}] = text;
  }
};

Table read_table(MPI_Comm comm, const std::string& path, const TableOptions& options) {
  return TableBuilder::read(comm, path, options);
}

Table read_table(TextSource& source, const TableOptions& options) {
  return TableBuilder::read(source, options);
}

std::optional<std::size_t> Table::find_column(std::initializer_list<std::string_view> names) const {
  for (const std::string_view name : names) {
    const auto exact = std::ranges::find(header_, name);
    if (exact != header_.end()) return exact - header_.begin();
    if (const auto alike = find_key(header_, column_key(name))) return alike;
  }
  return std::nullopt;
}

bool Table::is_missing(std::size_t row, std::size_t column) const {
  if (is_packed(column) && !std::isnan(numbers_[row * packed_columns_ + places_[column]]))
    return false;
  return is_missing_value(text(row, column));
}

std::string_view Table::stray_text(std::size_t row, std::size_t column) const {
  const auto stray = strays_.find({column, row});
  return stray == strays_.end() ? std::string_view() : stray->second;
}

std::optional<double> Table::parse_number(std::size_t row, std::size_t column) const {
  const std::string_view cell = text(row, column);
  const auto value = to_decimal(cell, decimal_);
  if (!value && looks_numeric(cell))
    fail(row, fmt::format("column {}: {}", excerpt(header_[column]), why_no_number(cell)));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

double Table::number(std::size_t row, std::size_t column) const {
  if (const auto value = try_number(row, column)) return *value;
  fail(row,
       fmt::format("column {}: {}", excerpt(header_[column]), why_no_number(text(row, column))));
}

void Table::fail(std::size_t row, std::string_view cause) const {
  throw InputError(path_, line(row), cause);
}

void Table::fail_unknown(std::size_t row, std::size_t column, std::string_view lack) const {
  const std::string_view name = text(row, column);
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  const char* hint = "; names are compared as bytes, so both files must encode accents alike";
  fail(row, fmt::format("{} {}{}", lack, excerpt(name), is_ascii ? "" : hint));
}

}  // namespace fovea
