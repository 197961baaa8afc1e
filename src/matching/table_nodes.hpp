#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "fovea/io/table.hpp"

namespace fovea::matching {

/// For a table whose first two columns name nodes of the first and the second graph.
[[noreturn]] inline void fail_unknown(const Table& table, std::size_t row, std::size_t column) {
  const std::string_view name = table.text(row, column);
  const bool is_ascii = std::ranges::all_of(name, [](unsigned char c) { return c < 0x80; });
  table.fail(
      row,
      fmt::format("the {} graph has no node {}{}", column == 0 ? "first" : "second", excerpt(name),
                  is_ascii
                      ? ""
                      : "; names are compared as bytes, so both files must encode accents alike"));
}

}  // namespace fovea::matching
