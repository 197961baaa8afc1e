#pragma once

// Facts of a checkpoint's identity that are not simply compared.

namespace fovea {

/// The options that PETSc took from elsewhere than the command line. Release 0.1 did not record
/// them, so they count only if the checkpoint has this fact.
inline constexpr const char* petsc_environment = "PETSC_OPTIONS or .petscrc";

/// The options that the command has, each followed by a blank. One that a checkpoint names and
/// this release has dropped is no reason to refuse it.
inline constexpr const char* known_options = "(options)";

}  // namespace fovea
