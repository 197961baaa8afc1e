#pragma once

// What a solver needs from its surroundings: ranks, clock, log, report and checkpoints.
//
//     Run run(PETSC_COMM_WORLD);                        // quiet, no limit, no checkpoint
//     const auto timer = run.phase("anneal");
//     if (const auto* saved = run.resumed()) load(*saved);
//     while (!done && run.safe_point([&](CheckpointWriter& out) { save(out); })) {
//       run.count_updates(advance());
//       run.count_round();
//       run.record({{"energy", energy}, {"window", window}});
//       run.progress(fraction);
//     }

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "fovea/core/option_names.hpp"
#include "fovea/run/checkpoint.hpp"
#include "fovea/run/memory.hpp"

namespace fovea {

/// What a run has behind it.
enum class Milestone {
  inputs_read,  ///< From here on, a time limit leaves an answer.
  under_way,    ///< From here on, there is something to save or to finish writing.
};

enum class Severity { note, warning };

struct RunOptions {
  bool quiet = true;                                            ///< Print warnings only.
  bool dry_run = false;                                         ///< Make `Run::admit` answer no.
  double time_limit = std::numeric_limits<double>::infinity();  ///< Seconds from `start`.
  std::string checkpoint{};                  ///< File to save to and resume from; empty for none.
  std::optional<double> checkpoint_every{};  ///< Seconds; by default, follows the cost of a save.
  Identity identity{};                       ///< A checkpoint with another identity is refused.
  std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
  std::function<void(Milestone)> on_milestone{};  ///< May hear of a milestone more than once.

  OptionSpelling spelling = OptionSpelling::field;  ///< Of options in notes and warnings.
  /// Takes the place of standard error, on rank 0. Notes come only if the run is not quiet.
  std::function<void(Severity, std::string_view line)> on_message{};
  /// Takes the place of the bar, on rank 0, quiet or not: ten times a second at most.
  std::function<void(std::string_view phase, double fraction)> on_progress{};
  /// Asked up to a hundred times a second. Once it says yes on some rank, the next safe point saves
  /// the checkpoint, if any, and throws Interrupted on all. Set it on all ranks or on none.
  std::function<bool()> cancelled{};
};

/// A value in the report.
using Figure = std::variant<bool, std::int64_t, double, std::string, std::vector<double>>;

/// Curves over one axis, kept in the report for `fovea plot`. A few hundred points are enough.
struct Chart {
  std::string title;
  std::string x_label;
  std::vector<double> x;
  std::vector<std::pair<std::string, std::vector<double>>> curves;
  bool bars = false;  ///< Draw a histogram, with `x` at the centres of the bins.
  std::string y_label{};
};

/// Thrown on all ranks by `Run::safe_point` after a stop request or a cancellation, once the state
/// is saved.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One run of a solver. Calls are local and cheap unless they say otherwise; of text and figures,
/// rank 0's are kept.
class Run {
 public:
  /// Charges time and traffic to a phase while it lives. An inner phase pauses the outer one, and
  /// a name used again adds up. It is a stage in PETSc's log. All but "read" and "write" count as
  /// solving.
  class [[nodiscard]] Phase {
   public:
    Phase(Run& run, std::string_view name);
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;
    ~Phase();

   private:
    Run& run_;
  };

  using Save = std::function<void(CheckpointWriter&)>;
  using Sample = std::pair<std::string_view, double>;

  /// Collective. Opens and checks the checkpoint, if there is one.
  explicit Run(MPI_Comm comm, RunOptions options = {});
  ~Run();

  [[nodiscard]] MPI_Comm comm() const;
  [[nodiscard]] const RunOptions& options() const;
  Phase phase(std::string_view name) { return {*this, name}; }

  // Time. The clock is each rank's own, so only collective answers may steer collective work.

  [[nodiscard]] double elapsed() const;
  [[nodiscard]] bool has_time_limit() const;
  /// Seconds that may still be spent on solving; infinite without a limit.
  [[nodiscard]] double seconds_left() const;
  /// Keeps `seconds` of the limit back for finishing and writing. Replaces an earlier reserve.
  void reserve(double seconds);

  // Stopping and resuming.

  /// Collective; free of cost without a limit, a checkpoint or `cancelled`. Calls `save` when a
  /// checkpoint is due, and throws Interrupted after a stop request. Returns false, from then on,
  /// when another stretch like the last would pass the time limit. Without `save` it only watches
  /// the limit.
  [[nodiscard]] bool safe_point(const Save& save = {});
  /// Whether the next safe point will throw, so that work before it is best dropped.
  [[nodiscard]] bool is_stopping() const;
  /// Collective. Saves now, if there is a checkpoint and no time limit has cut the run.
  void save_now(const Save& save);
  /// Adds to every later save, for what the solver does not know of, such as an observer's notes.
  /// Replaces an earlier addition of the same `owner`.
  void also_save(Save save, const std::string& owner = "");
  /// For a solver that has cut its own work by `seconds_left`, on all ranks alike: the run goes on
  /// as after a safe point that said no.
  void set_timed_out();
  [[nodiscard]] bool timed_out() const;
  /// The checkpoint to go on from, or null.
  [[nodiscard]] const CheckpointReader* resumed() const;

  /// Collective. Reports the memory that the job will take and refuses one that cannot fit. Call
  /// it after checking the inputs, and return without solving if it says no (a dry run).
  [[nodiscard]] bool admit(const MemoryNeed& need);

  // Standard error.

  void note(std::string_view line);  ///< What was read, or a line of the summary.
  void warn(std::string_view line);  ///< Printed even when quiet.
  /// How far the current phase is, from 0 to 1. Shown with the latest `record`, at a limited rate.
  void progress(double fraction);

  // The report.

  void count_round(std::int64_t rounds = 1);
  void count_updates(std::int64_t updates);  ///< This rank's own; the report adds them up.
  void set_converged(bool converged);
  /// Adds a row to the history, which thins itself out. Use "window" for the real neurons' count.
  void record(std::initializer_list<Sample> samples);
  /// Sets a top-level key of the report.
  void figure(std::string_view name, Figure value);
  void chart(Chart chart);

  /// Collective. The report as JSON on rank 0, and empty elsewhere.
  /// @param settings Stored under "options".
  [[nodiscard]] std::string report(
      const std::vector<std::pair<std::string, Figure>>& settings = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace fovea
