#pragma once

#include "io/odd_rows.hpp"

namespace fovea {

struct TableLayout {
  Cells header;                      ///< Of the file's columns.
  std::vector<std::size_t> columns;  ///< Those to keep, in the table's order.
  std::size_t first_row = 0;         ///< Of data, in the opening.
  Heading heading;
  std::vector<std::string> notes;
};

/// Whether a column says which row is which, as `t` and `node` do.
[[nodiscard]] bool is_key_column(std::string_view name);

/// Finds the header under any titles, and in it the columns that are asked for.
[[nodiscard]] TableLayout find_table_layout(const std::string& path, const Opening& opening,
                                            const TableOptions& options);

}  // namespace fovea
