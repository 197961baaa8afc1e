#pragma once

#include <string>
#include <utility>
#include <vector>

#include "run/picture.hpp"

namespace fovea {

/// What plots and tables use of a report.
struct SavedReport {
  std::string command;
  int ranks = 1;
  bool partial = false;  ///< Resumed, or cut short by a time limit.
  double seconds = 0;
  double solve_seconds = 0;
  double peak_memory_bytes = 0;
  double bytes_sent = 0;
  double messages = 0;
  std::vector<double> compute_seconds;                 ///< For each rank.
  std::vector<std::pair<std::string, double>> phases;  ///< Seconds, averaged over the ranks.
  std::vector<Panel> panels;          ///< Each quantity of the history over time, then the charts.
  std::string problem{};              ///< The names of its input files.
  std::vector<double> mpi_seconds{};  ///< For each rank.
  bool shares_cores = false;
};

/// Throws InputError if `json` is not a report; `name` stands for the file in messages.
[[nodiscard]] SavedReport parse_report(const std::string& json, const std::string& name);
[[nodiscard]] SavedReport read_report(const std::string& path);

/// One run: its progress and window, the command's own charts, and where the time went.
[[nodiscard]] Picture run_picture(const SavedReport& report);

}  // namespace fovea
