#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fovea/io/qaplib.hpp"
#include "fovea/run/effort.hpp"
#include "fovea/run/run.hpp"

namespace fovea::matching {

struct QapOptions {
  Effort effort = Effort::normal;  ///< Decides when to stop, unless the run has a time limit.
  int replicas = 16;               ///< Assignments that evolve together; ranks share them out.
  std::vector<int> start{};        ///< An assignment to improve, counted from 0; empty for none.
  std::uint64_t seed = 1;
  std::vector<int> seeds{};  ///< The location that each facility must keep, or -1; empty for none.
};

/// `QapOptions::seeds` from a table with the columns a and b, counted from 1. Serial.
[[nodiscard]] std::vector<int> read_qap_seeds(const std::string& path, int size);

/// What `solve_qap` takes, the instance included.
[[nodiscard]] MemoryNeed qap_memory(const QapInstance& instance);

/// Searches for the cheapest assignment, by tabu search in a population of replicas.
///
/// Collective; every rank passes the same instance and gets the same answer. Without a time limit,
/// the answer does not depend on the rank count. With one, the search uses all of it.
[[nodiscard]] QapAssignment solve_qap(const QapInstance& instance, const QapOptions& options,
                                      Run& run);

}  // namespace fovea::matching
