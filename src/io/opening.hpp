#pragma once

// The first rows of a table or edge list, from which its layout is worked out. Every rank sees the
// same ones, and so comes to the same layout.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fovea/io/table.hpp"
#include "io/records.hpp"

namespace fovea {

/// A header is sought in this many rows.
inline constexpr std::size_t most_title_rows = 50;

using Cells = std::vector<std::string>;

struct Opening {
  struct Row {
    Cells cells;
    std::int64_t line = 0;
    std::int64_t last_line = 0;
    bool repeats = false;  ///< It equals one of the first rows, as a joined file's header does.
  };

  char separator = blanks;
  DecimalMark decimal = DecimalMark::automatic;
  std::vector<std::string> comments;  ///< Those above the first row, without their mark.
  std::vector<Row> rows;
  std::size_t width = 0;  ///< The usual number of cells, up to the last that is filled.

  /// Empty where the row is too short.
  [[nodiscard]] std::string_view cell(std::size_t row, std::size_t column) const;

  /// Whether most filled cells of the column are numbers, in the later rows.
  [[nodiscard]] bool is_numeric(std::size_t column) const;

  /// Whether one of the row's first two cells comes back in those columns, as nodes' names do.
  [[nodiscard]] bool recurs_below(std::size_t row) const;

  /// Whether the rows above `row` can be titles, rather than data that a header-like row follows.
  [[nodiscard]] bool can_be_header(std::size_t row) const;

  /// The cells of a header. R leaves out the name of its index column, which is put back empty.
  [[nodiscard]] Cells header_at(std::size_t row) const;

  /// The last leading comment as a header, if it has one name for each column.
  [[nodiscard]] std::optional<Cells> header_in_comment() const;

  /// Tells the user that the first `count` rows were passed over.
  void note_titles(std::size_t count, const std::string& path,
                   std::vector<std::string>& notes) const;

  /// Moves `source` past the rows before `row`, or past the leading comments if there are none.
  void skip_to(std::size_t row, TextSource& source) const;
};

/// Consumes nothing. A `decimal` other than `automatic` and a `separator` are taken as given.
[[nodiscard]] Opening read_opening(const TextSource& source, DecimalMark decimal,
                                   std::optional<char> separator = {});

/// The first of `cells` whose `column_key` is `key`.
[[nodiscard]] std::optional<std::size_t> find_key(const Cells& cells, std::string_view key);

/// The columns of a header that name the two ends of a pair, as `source` and `target` do.
struct EndColumns {
  std::size_t source = 0;
  std::size_t target = 1;
  bool directed = false;  ///< The names belong to a format for directed graphs.
};
[[nodiscard]] std::optional<EndColumns> find_end_columns(const Cells& header);

/// Whether a cell is empty or a usual word for a missing value.
[[nodiscard]] bool is_missing_value(std::string_view text);

}  // namespace fovea
