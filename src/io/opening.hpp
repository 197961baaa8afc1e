#pragma once

// The first rows of a table or edge list, from which its layout is worked out. Every rank sees the
// same ones, and so comes to the same layout.

#include <algorithm>

#include "fovea/io/table.hpp"
#include "io/column_names.hpp"
#include "io/records.hpp"

namespace fovea {

/// A header is sought in this many rows.
inline constexpr std::size_t most_title_rows = 50;

struct Opening {
  struct Row {
    Cells cells;
    std::int64_t line = 0;
    std::int64_t last_line = 0;
    bool repeats = false;  ///< It equals one of the first rows, as a joined file's header does.
  };

  /// Consumes nothing. A `decimal` other than `automatic` and a `separator` are taken as given.
  Opening(const TextSource& source, DecimalMark decimal, std::optional<char> separator = {});

  /// Empty where the row is too short.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

  /// Whether most filled cells of the column are numbers or dates, in the later rows.
  [[nodiscard]] bool holds_values(std::size_t column) const;

  /// Whether the column counts the rows from `row` on, from 0 or 1, as an index does.
  [[nodiscard]] bool counts_rows(std::size_t row) const;

  /// Moves `source` past the rows before `row`, or past the leading comments if there are none.
  void skip_to(std::size_t row, TextSource& source) const;

  /// "path:line: text" for a row.
  [[nodiscard]] std::string about(std::size_t row, std::string_view text) const;

  /// Stops with a `question` on the layout, and shows the cells of the rows from `row` on.
  [[noreturn]] void ask(std::size_t row, std::string_view question) const;

  std::string path;
  char separator;
  DecimalMark decimal;
  std::vector<std::string> comments;  ///< Those above the first row, without their mark.
  std::vector<Row> rows;
  std::size_t width = 1;  ///< The usual number of cells, up to the last that is filled.
  bool complete = false;  ///< The file has no other rows.
};

/// What stands above the data.
struct Header {
  Cells names;                ///< Empty if the columns have none.
  bool is_comment = false;    ///< The names stand behind `#`.
  std::size_t first_row = 0;  ///< Of data, in the opening.
  std::vector<Cells> rows;  ///< Titles, names and units, which come again where files were joined.
  std::vector<std::string> notes;

  [[nodiscard]] bool has(std::span<const std::string_view> fields) const {
    return std::ranges::any_of(rows, [&](auto& row) { return std::ranges::equal(row, fields); });
  }
};

struct HeaderClues {
  /// Edges' ends come back in later rows. Pairs are a side table's rows; other tables need names.
  enum class Rows { edges, pairs, named } rows = Rows::named;
  Cells names{};                ///< A row that has all of these is the header.
  std::optional<bool> given{};  ///< The user says whether there is one.
};

/// The header is the row that has known names, or else text above numbers, or else a comment.
[[nodiscard]] Header find_header(const Opening& opening, const HeaderClues& clues);

/// The separator that a line such as `sep=;` declares, or else the first of tab, semicolon, comma
/// and bar that most lines of `text` use, or else `blanks`.
[[nodiscard]] char choose_separator(TextSource text);

/// Whether a cell is empty or a usual word for a missing value.
[[nodiscard]] bool is_missing_value(std::string_view text);

/// Whether a cell is like `2020-01-31` or `9:30`.
[[nodiscard]] bool looks_like_date(std::string_view text);

}  // namespace fovea
