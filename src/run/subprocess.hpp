#pragma once

#include <optional>
#include <string>

namespace fovea {

/// Runs a program from the PATH, without a shell, on `input`, and returns what it printed.
/// Returns nothing if there is no such program, and throws with its messages if it fails.
[[nodiscard]] std::optional<std::string> filter_through(std::string program,
                                                        const std::string& input);

}  // namespace fovea
