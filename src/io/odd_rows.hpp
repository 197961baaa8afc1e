#pragma once

// Rows that people and programs put among the data, and that are none.

#include <algorithm>
#include <span>
#include <string_view>

#include "io/opening.hpp"

namespace fovea {

/// Whether most cells are units such as `mV` or `[s]`, and none is a number.
[[nodiscard]] bool is_units_row(const Cells& cells);

/// Whether a row's first cell opens a footer, as `Total`, `Sum:` and `(12 rows)` do.
[[nodiscard]] bool opens_summary(std::string_view first_cell);

/// The titles, header and units above a file's data, which come again where files were joined.
class Heading {
 public:
  Heading() = default;
  /// Leaves out a row of numbers alone, since data could equal it.
  Heading(const Opening& opening, std::size_t first_row);

  [[nodiscard]] bool has(std::span<const std::string_view> fields) const {
    return std::ranges::any_of(rows_, [&](auto& row) { return std::ranges::equal(row, fields); });
  }

 private:
  std::vector<Cells> rows_;
};

}  // namespace fovea
