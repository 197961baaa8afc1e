#pragma once

// What PETSc's options database holds, which has more sources than the command line.

#include <vector>

#include "cli/arguments.hpp"
#include "fovea/run/run.hpp"

namespace fovea::cli {

/// The options from PETSC_OPTIONS, a .petscrc or -options_file that `given` does not override.
[[nodiscard]] std::vector<PetscOption> inherited_petsc_options(
    const std::vector<PetscOption>& given);

/// Whether an option only watches the run.
[[nodiscard]] bool only_observes(const PetscOption& option);

/// Collective. Warns of the options that PETSc never read.
void warn_of_unread(const std::vector<PetscOption>& options, Run& run);

}  // namespace fovea::cli
