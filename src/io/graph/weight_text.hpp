#pragma once

#include <cmath>

#include "fovea/io/tokenizer.hpp"

namespace fovea {

/// The finite number in an attribute or a label, if it holds one.
[[nodiscard]] inline std::optional<double> to_weight(std::string_view text) {
  const auto weight = to_real(trimmed(text));
  return weight && std::isfinite(*weight) ? weight : std::nullopt;
}

[[nodiscard]] inline std::string no_weight_in(std::string_view text) {
  return "expected a weight (a finite number), found " + excerpt(text) +
         " (--weight none ignores weights)";
}

}  // namespace fovea
