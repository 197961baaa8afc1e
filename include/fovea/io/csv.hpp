#pragma once

#include <string>
#include <string_view>

namespace fovea {

/// Appends a user's text as one CSV field that fovea's readers give back exactly. It is quoted
/// where CSV needs it, and goes behind an apostrophe if a spreadsheet would run it.
void append_csv_field(std::string& out, std::string_view text);

/// `field` without the apostrophe that `append_csv_field` put before it, if any.
[[nodiscard]] std::string_view without_formula_guard(std::string_view field);

}  // namespace fovea
