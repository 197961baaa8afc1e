// The rows of the tables that hold matchings.
#pragma once

#include <string>
#include <string_view>

namespace fovea::matching {

/// Three decimals, from a table, since there are millions to write.
[[nodiscard]] const std::string& probability_text(float probability);

/// Appends `node,partner,probability` and `ending`.
void append_match_line(std::string& text, std::string_view node, std::string_view partner,
                       float probability, std::string_view ending);

}  // namespace fovea::matching
