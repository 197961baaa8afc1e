#pragma once

namespace fovea {

/// Asks runs that have a checkpoint to save it at their next safe point and throw Interrupted.
/// One rank is enough. Safe to call from a signal handler.
void request_stop();

/// Makes SIGUSR1, SIGTERM and SIGINT call `request_stop`; a second SIGINT ends the process. Call
/// it after PetscInitialize, which installs handlers of its own.
void stop_on_signals();

[[nodiscard]] bool stop_requested();

/// Whether a stop was requested, forgetting the request.
bool take_stop_request();

}  // namespace fovea
