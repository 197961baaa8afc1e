#pragma once

// Columns of text, in which tables pass between Python and the commands.

#include <fmt/compile.h>

#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/memory_files.hpp"

namespace fovea::python {

/// Each number in the fewest digits that give it back. NaN is an empty cell.
template <class Number>
[[nodiscard]] StringList spelled(std::span<const Number> numbers) {
  StringList cells;
  for (const Number number : numbers) {
    std::array<char, 32> text{};
    const char* end =
        std::isnan(number) ? text.data() : fmt::format_to(text.data(), FMT_COMPILE("{}"), number);
    cells.push_back({text.data(), end});
  }
  return cells;
}

/// NaN for an empty cell. Throws InputError for other text.
[[nodiscard]] std::vector<double> numbers_in(const StringList& cells);

/// For each cell its place in `names`, or -1.
[[nodiscard]] std::vector<std::int64_t> places_in(const StringList& cells, const StringList& names);

/// By length and then by bytes, which puts numerals in the order of their values.
[[nodiscard]] StringList in_natural_order(const StringList& names);

/// For what a command wrote.
[[nodiscard]] MemoryTable parse_csv(std::string_view text);

}  // namespace fovea::python
