#pragma once

#include <fmt/core.h>

#include "fovea/io/table.hpp"

namespace fovea::matching {

/// For a table whose first two columns name nodes of the first and the second graph.
[[noreturn]] inline void fail_unknown(const Table& table, std::size_t row, std::size_t column) {
  table.fail(row, fmt::format("the {} graph has no node {}", column == 0 ? "first" : "second",
                              excerpt(table.text(row, column))));
}

}  // namespace fovea::matching
