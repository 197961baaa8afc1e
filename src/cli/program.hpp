#pragma once

#include <string>
#include <vector>

namespace fovea::cli {

/// The whole program, for the words after its name. Returns the exit status.
[[nodiscard]] int run_program(const std::vector<std::string>& words);

}  // namespace fovea::cli
