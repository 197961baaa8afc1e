#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "fovea/io/table.hpp"

namespace fovea {

/// The decimal mark that `text` proves, as `0,5` and `1,234.5` do; else `automatic`.
[[nodiscard]] DecimalMark proven_mark(std::string_view text);

/// The number in a cell, finite or not. The other mark may group thousands. Under `automatic`,
/// a number that could be read both ways gives nothing.
[[nodiscard]] std::optional<double> to_decimal(std::string_view text, DecimalMark mark);

/// Whether `text` is a number under either mark.
[[nodiscard]] bool looks_numeric(std::string_view text);

/// Why `text` gave no finite number, naming the option that decides if there is one.
[[nodiscard]] std::string why_no_number(std::string_view text);

}  // namespace fovea
