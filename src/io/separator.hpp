#pragma once

#include <string_view>

#include "fovea/io/text_source.hpp"

namespace fovea {

/// The separator that a line such as `sep=;` declares, or else the first of tab, semicolon, comma
/// and bar that most lines of `text` use, or else `blanks`.
[[nodiscard]] char choose_separator(TextSource text);

/// Whether a row's first field is what is left of a line that declares `separator`.
[[nodiscard]] bool declared_separator(std::string_view first_field, char separator);

}  // namespace fovea
