#pragma once

#include <string>
#include <vector>

#include "cli/arguments.hpp"

namespace fovea::cli {

/// Reads lines of `name = value`. Throws InputError with file, line and cause.
[[nodiscard]] Arguments read_config(const Options& options, const std::string& path);

/// The current settings, as `read_config` reads them.
[[nodiscard]] std::string write_config(const Options& options,
                                       const std::vector<PetscOption>& petsc);

}  // namespace fovea::cli
