#pragma once

// Options that several solvers spell the same way. Each takes its default from the variable.

#include <cstdint>

#include "cli/options.hpp"
#include "fovea/attention/attention.hpp"
#include "fovea/run/effort.hpp"

namespace fovea::cli {

void add_seed(Options& options, std::uint64_t& seed);
void add_effort(Options& options, Effort& effort);
void add_window(Options& options, AttentionOptions& attention);

/// Starts the heading "Attention", under which a command may add options of its own.
void add_attention(Options& options, AttentionOptions& attention);

}  // namespace fovea::cli
