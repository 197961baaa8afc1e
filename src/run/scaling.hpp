#pragma once

#include <string>
#include <utility>
#include <vector>

#include "run/saved_report.hpp"

namespace fovea {

enum class ScalingKind {
  strong,  ///< One problem on all rank counts.
  weak,    ///< A problem that grows with the rank count.
};

/// One rank count, compared with the smallest.
struct ScalingRow {
  SavedReport run;
  double speedup = 1;  ///< For weak scaling, work done per second.
  double efficiency = 1;
  double solve_efficiency = 1;  ///< Without starting, reading and writing.
  double busiest_seconds = 0;   ///< The most processor time that a rank spent outside MPI.
  double imbalance = 1;         ///< That, over the ranks' mean.
};

/// A row for each rank count, ascending, from its fastest run. Throws InputError if the reports
/// come from different commands.
[[nodiscard]] std::vector<ScalingRow> compare_runs(std::vector<SavedReport> reports,
                                                   ScalingKind kind);

/// In Markdown, with aligned columns.
[[nodiscard]] std::string scaling_table(const std::vector<ScalingRow>& rows);
[[nodiscard]] std::string scaling_csv(const std::vector<ScalingRow>& rows);

/// Names the command and the problem, and explains the mark on ranks that shared cores.
[[nodiscard]] std::string scaling_title(const std::vector<ScalingRow>& rows, ScalingKind kind);

/// Speed-up, efficiency, communication, phases, imbalance, bytes sent and memory, each with a name
/// for its file.
[[nodiscard]] std::vector<std::pair<std::string, Panel>> scaling_panels(
    const std::vector<ScalingRow>& rows);

}  // namespace fovea
