#pragma once

// A message names an option by its keyword in backticks, as in "raise `memory_budget`" or
// "give `weight=none`". Whoever shows the message spells that as its own users would type it.

#include <string>
#include <string_view>

namespace fovea {

enum class OptionSpelling {
  field,    ///< `memory_budget`, `weight=none`
  flag,     ///< --memory-budget, --weight none
  keyword,  ///< memory_budget=, weight="none"
};

[[nodiscard]] std::string spell_options(std::string_view message, OptionSpelling spelling);

/// How a message names the option `memory-budget` or `memory_budget`.
[[nodiscard]] std::string option_name(std::string_view name);

}  // namespace fovea
