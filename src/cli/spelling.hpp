#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace fovea::cli {

/// In lower case, with dashes for underscores and blanks: how names are compared.
[[nodiscard]] std::string canonical(std::string_view name);

/// "; did you mean --seed?" if one of `known` is close to `word`, and empty otherwise.
[[nodiscard]] std::string suggestion(std::string_view word, const std::vector<std::string>& known);

[[nodiscard]] std::string join(const std::vector<std::string>& words, std::string_view separator);

}  // namespace fovea::cli
