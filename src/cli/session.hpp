#pragma once

// How the program starts and ends: exit statuses, and one message for a whole job.

#include <exception>
#include <vector>

#include "cli/arguments.hpp"

namespace fovea::cli {

enum ExitStatus { status_done = 0, status_failed = 1, bad_input = 2, status_stopped = 75 };

/// Throws InputError if the launcher belongs to another MPI, or if PETSc rejects an option.
void start_session(const std::vector<PetscOption>& options);

/// Collective. Ends a run that went well.
[[nodiscard]] int finish_session();

/// Prints one message for the whole job and returns its exit status. If other ranks do not fail
/// too, they would wait for this one for ever, so it aborts them.
[[nodiscard]] int fail_session(const std::exception& error);

[[nodiscard]] ExitStatus status_of(const std::exception& error);

}  // namespace fovea::cli
