#include <fmt/core.h>

#include <cmath>
#include <map>

#include "fovea/io/tokenizer.hpp"
#include "io/decimal.hpp"
#include "io/graph/edge_layout.hpp"

namespace fovea {
namespace {

constexpr std::size_t widest_list = 4;

/// NaN if the cell holds no finite number.
double matrix_value(std::string_view text, DecimalMark decimal) {
  if (text.empty() || text == "0" || text == "False" || text == "FALSE") return 0;
  return text == "True" || text == "TRUE" ? 1 : to_decimal(text, decimal).value_or(NAN);
}

/// The opening of a table, taken for a matrix.
class MatrixShape {
 public:
  MatrixShape(const Opening& opening, std::optional<bool> has_header) : opening_(opening) {
    std::size_t width = 0;
    for (const auto& row : opening.rows) width = std::max(width, filled_width(row.cells));
    const auto is_title = [&](const Cells& cells) {
      return 2 * filled_width(cells) <= width && !cells[0].empty() && !looks_numeric(cells[0]);
    };
    while (is_title(opening.rows[first_row].cells)) ++first_row;
    const Cells& head = opening.rows[first_row].cells;
    const auto is_text = [](std::string_view cell) {
      return std::isnan(matrix_value(cell, DecimalMark::point)) && !looks_numeric(cell);
    };
    const auto has_rows = [&](std::size_t rows) {
      return !opening.complete || opening.rows.size() == first_row + rows;
    };
    const bool labels_are_text = is_text(opening.cell(first_row + 1, 0));
    const bool has_corner =
        head[0].empty() ||
        (is_text(head[0]) && (!labels_are_text || is_text(opening.cell(first_row, 1))) &&
         (labels_are_text || opening.cell(first_row + 1, 0) == opening.cell(first_row, 1)));
    bool counts_columns = has_rows(width + 1);
    for (std::size_t k = 0; k < head.size(); ++k)
      counts_columns &= head[k] == std::to_string(k + (head[0] == "0" ? 0 : 1));
    const bool is_short = head.size() + 1 == width;
    const bool is_header = has_header.value_or(has_corner || is_short || counts_columns ||
                                               is_text(opening.cell(first_row, 1)));
    if (is_header) ++first_row;
    first_column =
        labels_are_text || (is_header ? has_corner || is_short
                                      : has_rows(width - 1) && opening.counts_rows(first_row))
            ? 1
            : 0;
    size = width - first_column;
    if (is_header) labels.assign(head.begin() + (is_short ? 0 : first_column), head.end());
    if (is_header) labels.resize(size);
  }

  /// Whether the rows that are in sight can be those of a square matrix.
  [[nodiscard]] bool fits() const {
    const std::size_t rows = opening_.rows.size() - first_row;
    if (size < 2 || rows > size || (opening_.complete && rows < size)) return false;
    // One odd row is a fault of the matrix, which the reader names.
    std::size_t odd = 0;
    for (std::size_t i = 0; i < rows; ++i) {
      const bool unknown =
          is_labelled() && std::ranges::count(labels, opening_.cell(first_row + i, 0)) == 0;
      if (unknown || std::isnan(value(i, 0) + value(i, size - 1))) ++odd;
    }
    return odd <= (size > widest_list && rows > 2 ? 1 : 0);
  }

  /// Whether a small table would be an odd edge list: its ends are no ids, or its zeros lie as in
  /// a matrix that is symmetric, triangular or without loops.
  [[nodiscard]] bool is_unlike_edges() const {
    bool symmetric = true;
    bool upper = true;
    bool hollow = true;
    bool zero_weight = false;
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) {
        if (j + first_column < 2 && (value(i, j) < 0 || value(i, j) != std::floor(value(i, j))) &&
            first_column == 0)
          return true;
        symmetric &= value(i, j) == value(j, i);
        upper &= j >= i || value(i, j) == 0;
        hollow &= j != i || value(i, j) == 0;
        zero_weight |= j >= 2 && value(i, j) == 0;
      }
    }
    return size > 2 && (upper || hollow || (symmetric && (zero_weight || size > 3)));
  }

  [[nodiscard]] bool is_labelled() const { return first_column == 1 && !labels.empty(); }

  std::size_t first_row = 0;
  std::size_t first_column = 0;  ///< 1 if the rows have labels.
  std::size_t size = 0;
  Cells labels;  ///< Of the columns, if there is a header.

 private:
  [[nodiscard]] double value(std::size_t i, std::size_t j) const {
    const std::string_view text = opening_.cell(first_row + i, first_column + j);
    const double value = matrix_value(text, opening_.decimal);
    return std::isnan(value) && looks_numeric(text) ? 1 : value;
  }

  const Opening& opening_;
};

/// Lists have up to four columns of numbers, and pandas numbers their rows and columns too.
bool is_matrix(const Opening& opening, const MatrixShape& shape) {
  if (!shape.fits()) return false;
  if (shape.is_labelled() && shape.labels[0] != "0") return true;
  // `gene1,gene2` and `u,v` may be the first of many labels, and `source,target` may not.
  const std::vector<EndColumns> ends = find_end_columns(shape.labels);
  const std::string_view source =
      ends.empty() ? "" : std::string_view(shape.labels[ends[0].source]);
  if (shape.size > widest_list) return source.size() < 2 || source.ends_with('1');
  if (!ends.empty() || std::ranges::any_of(shape.labels, is_bookkeeping) || !opening.complete)
    return false;
  const bool is_odd = shape.is_unlike_edges();
  if (shape.size == widest_list && is_odd) return true;
  if (shape.size < widest_list && !is_odd) return false;
  opening.ask(
      0, "this may be a square matrix or a list of edges: give `format=matrix` or `format=edges`");
}

void read_matrix_rows(TextSource& source, const Opening& opening, const MatrixShape& shape,
                      GraphListing& listing) {
  std::map<std::string_view, std::size_t> unseen;
  StringList labels;
  for (const std::string& label : shape.labels) {
    if (!unseen.emplace(label, labels.size()).second)
      source.fail("two columns have the label " + excerpt(label));
    labels.push_back(label);
  }
  std::size_t rows = 0;
  RecordReader records(source, opening.separator);
  for (records.expect(shape.first_column + shape.size, shape.is_labelled()); records.next();
       ++rows) {
    const auto cells = records.fields().subspan(shape.first_column);
    if (cells.size() < shape.size || filled_width(cells) > shape.size) {
      source.fail(fmt::format("a row of the matrix needs {} values, but this has {}", shape.size,
                              cells.size()));
    }
    std::size_t row = rows;
    if (shape.is_labelled()) {
      const auto column = unseen.extract(records.fields()[0]);
      if (!column)
        source.fail("no column has the label " + excerpt(records.fields()[0]) +
                    ", or a row had it before");
      row = column.mapped();
    } else if (shape.first_column == 1) {
      labels.push_back(records.fields()[0]);
    }
    for (std::size_t column = 0; column < shape.size; ++column) {
      const double value = matrix_value(cells[column], opening.decimal);
      if (!std::isfinite(value)) source.fail(why_no_number(cells[column]));
      if (value != 0) listing.add_numbered(static_cast<Node>(row), static_cast<Node>(column));
      if (value != 0 && value != 1) listing.weigh(value);
    }
  }
  if (rows != shape.size)
    source.fail_file(
        fmt::format("a graph needs a square matrix, but this one is {} x {}", rows, shape.size));
  if (!labels.empty()) listing.label(source, std::move(labels));
}

}  // namespace

bool parse_matrix_table(TextSource& source, const Opening& opening, const GraphReadOptions& options,
                        GraphListing& listing) {
  const bool is_given = options.format == GraphFormat::matrix;
  const bool is_open = options.format == GraphFormat::automatic &&
                       listing.declared.format == GraphFormat::edges && options.columns.empty() &&
                       (options.weight.empty() || options.weight == "none");
  if (opening.rows.empty() || !(is_given || is_open)) return false;
  const MatrixShape shape(opening, options.header);
  if (!is_given && !is_matrix(opening, shape)) return false;
  listing.declared = {.format = GraphFormat::matrix,
                      .direction = Stated::directed_unless_mirrored,
                      .nodes = static_cast<std::int64_t>(shape.size),
                      .first_number = 0};
  opening.skip_to(shape.first_row, source);
  if (source.leads()) read_matrix_rows(source, opening, shape, listing);
  return true;
}

}  // namespace fovea
