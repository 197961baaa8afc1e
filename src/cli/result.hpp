#pragma once

#include <concepts>
#include <string>

#include "fovea/core/comm.hpp"
#include "fovea/io/output.hpp"
#include "fovea/run/run.hpp"

namespace fovea::cli {

/// Collective. Writes a result that every rank has, of which only the first makes the text.
void write_result(Run& run, const std::string& path, std::invocable auto make_text) {
  const auto phase = run.phase("write");
  write_parts(run.comm(), path, rank_of(run.comm()) == 0 ? make_text() : std::string());
}

}  // namespace fovea::cli
