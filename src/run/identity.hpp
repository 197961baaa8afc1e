#pragma once

// Facts of a checkpoint's identity that are not simply compared.

namespace fovea {

/// The options that the command has, each followed by a blank. One that a checkpoint names and
/// this release has dropped is no reason to refuse it.
inline constexpr const char* known_options = "(options)";

}  // namespace fovea
