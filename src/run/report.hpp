#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "fovea/run/run.hpp"
#include "run/history.hpp"
#include "run/phases.hpp"

namespace fovea {

inline constexpr int report_format = 1;

using NamedFigures = std::vector<std::pair<std::string, Figure>>;

/// What a rank has gathered for the report.
struct Journal {
  Phases phases;
  History history{};
  NamedFigures figures{};
  std::vector<Chart> charts{};
  std::int64_t rounds = 0;
  std::int64_t updates = 0;
  std::int64_t checkpoints = 0;
  bool converged = false;
  bool resumed = false;
  bool timed_out = false;
};

/// Collective: the only time that timers are reduced. JSON on rank 0, and empty elsewhere.
[[nodiscard]] std::string make_report(MPI_Comm comm, Journal& journal, const NamedFigures& settings,
                                      double total_seconds);

/// Collective. Carries the counts and the history over a restart.
void save_journal(MPI_Comm comm, const Journal& journal, CheckpointWriter& out);
void load_journal(MPI_Comm comm, const CheckpointReader& in, Journal& journal);

}  // namespace fovea
