#pragma once

#include "fovea/io/table.hpp"

namespace fovea::matching {

/// For a table whose first two columns name nodes of the first and the second graph.
[[noreturn]] inline void fail_unknown(const Table& table, std::size_t row, std::size_t column) {
  table.fail_unknown(row, column,
                     column == 0 ? "the first graph has no node" : "the second graph has no node");
}

}  // namespace fovea::matching
