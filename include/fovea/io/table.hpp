#pragma once

#include <mpi.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fovea/core/large_vector.hpp"
#include "fovea/io/line_index.hpp"
#include "fovea/io/string_list.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea {

/// Settles `1,234`, which is otherwise an error unless other cells of the file show the style.
enum class DecimalMark { automatic, point, comma };

struct TableOptions {
  /// Names of the columns that the caller needs. They come first in the table, in this order,
  /// wherever the file has them; under other names, or with no header, the file's first columns
  /// are taken. If empty, the file must have a header.
  std::vector<std::string> columns{};
  /// The user's own choice instead: names that the file must have, or numbers from 1.
  std::vector<std::string> picked{};
  /// The names in a file that has no header and just as many columns.
  std::vector<std::string> usual_header{};
  /// Columns that open with numbers keep them as values and not as text, in less than half the
  /// memory. The first column and those such as `node` stay text.
  bool packs_numbers = false;
  DecimalMark decimal = DecimalMark::automatic;
  std::int64_t slice_threshold = smallest_sliced_file;
};

/// One rank's rows of a CSV-like file, in file order: earlier ranks hold earlier rows. Titles,
/// comments and empty rows are gone, as is an unnamed index beside a column such as `t` or `node`.
class Table {
 public:
  [[nodiscard]] const std::string& path() const { return path_; }

  /// Column names as the file spells them; the same on all ranks.
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }

  /// The column with the first of `names` that occurs, ignoring case, spaces and underscores
  /// unless there is an exact match.
  [[nodiscard]] std::optional<std::size_t> find_column(
      std::initializer_list<std::string_view> names) const;

  [[nodiscard]] std::size_t rows() const { return cells_.empty() ? 0 : cells_.front().size(); }
  [[nodiscard]] const StringList& column(std::size_t index) const { return cells_[index]; }
  [[nodiscard]] std::string_view text(std::size_t row, std::size_t column) const {
    return is_packed(column) ? stray_text(row, column) : cells_[column][row];
  }

  /// False if the column is packed, and this rank's cells are all numbers or missing.
  [[nodiscard]] bool has_text(std::size_t column) const {
    const auto stray = strays_.lower_bound({column, 0});
    return !is_packed(column) || (stray != strays_.end() && stray->first.first == column);
  }

  /// Whether the cell is empty, `NA`, `N/A`, `NaN` or `null`, in any case.
  [[nodiscard]] bool is_missing(std::size_t row, std::size_t column) const;

  /// The cell as a finite number, or nothing if it is other text. Fails if it is ambiguous.
  [[nodiscard]] std::optional<double> try_number(std::size_t row, std::size_t column) const {
    if (!is_packed(column)) return parse_number(row, column);
    const double value = numbers_[row * packed_columns_ + places_[column]];
    return std::isnan(value) ? parse_number(row, column) : value;
  }

  /// The cell as a finite number, or a failure that names line, column and text.
  [[nodiscard]] double number(std::size_t row, std::size_t column) const;

  [[nodiscard]] std::int64_t line(std::size_t row) const { return lines_[row]; }

  /// Throws the InputError "path:line: cause" on this rank alone.
  [[noreturn]] void fail(std::size_t row, std::string_view cause) const;
  /// The same for a cell that names nothing known.
  /// @param lack What the name completes, such as "the first graph has no node".
  [[noreturn]] void fail_unknown(std::size_t row, std::size_t column, std::string_view lack) const;

  /// What was skipped or assumed, as sentences for the user; the same on all ranks.
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }

 private:
  friend class TableBuilder;

  [[nodiscard]] bool is_packed(std::size_t column) const {
    return packed_columns_ > 0 && places_[column] >= 0;
  }
  [[nodiscard]] std::string_view stray_text(std::size_t row, std::size_t column) const;
  [[nodiscard]] std::optional<double> parse_number(std::size_t row, std::size_t column) const;

  std::string path_;
  std::vector<std::string> header_;
  std::vector<StringList> cells_;
  std::vector<int> places_;  ///< Of each column among the packed ones, or -1.
  int packed_columns_ = 0;
  LargeVector<double> numbers_;  ///< Of packed columns, row by row; NaN for any other cell.
  /// Text in packed columns, by column and row.
  std::map<std::pair<std::size_t, std::size_t>, std::string> strays_;
  LineIndex lines_;
  DecimalMark decimal_ = DecimalMark::automatic;
  std::vector<std::string> notes_;
};

/// Collective; an InputError is thrown on all ranks. Ranks share the rows of a large plain file,
/// and rank 0 gets all rows of any other. With MPI_COMM_SELF the caller gets the whole table.
[[nodiscard]] Table read_table(MPI_Comm comm, const std::string& path,
                               const TableOptions& options = {});

/// Reads what is left of an open source, on this rank alone.
[[nodiscard]] Table read_table(TextSource& source, const TableOptions& options = {});

/// A column name in lower case, without spaces, underscores, hyphens and dots.
[[nodiscard]] std::string column_key(std::string_view name);

}  // namespace fovea
