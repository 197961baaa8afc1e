#include "fovea/run/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>

#include "fovea/core/atomic_file.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/run/stop.hpp"
#include "run/console.hpp"
#include "run/report.hpp"

namespace fovea {
namespace {

// Part of a time limit goes to what no clock here can see: the launcher's start and MPI's end.
constexpr double launch_seconds = 0.2;
constexpr double largest_launch_share = 0.2;

// Saves take at most 2% of a run. Within that, a kill loses a tenth of the work done so far.
constexpr double work_per_save = 50;
constexpr double share_at_risk = 0.1;
constexpr double shortest_save_interval = 2;
constexpr double longest_save_interval = 600;
// Until a save has been timed, its cost is guessed from the memory that the ranks divide.
constexpr double memory_saved_per_second = 1e9;

constexpr double progress_interval = 0.1;
constexpr double cancellation_interval = 0.01;

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double save_interval(const RunOptions& options, double elapsed, double last_cost) {
  return options.checkpoint_every.value_or(
      std::max(work_per_save * last_cost,
               std::clamp(share_at_risk * elapsed, shortest_save_interval, longest_save_interval)));
}

}  // namespace

struct Run::State {
  MPI_Comm comm;
  RunOptions options;
  bool leads = rank_of(comm) == 0;
  Journal journal{Phases(seconds_since(options.start))};
  Console console{};
  std::optional<CheckpointReader> resumed{};
  double reserve = 0;
  std::optional<double> last_safe_point{};
  double next_save = save_interval(options, 0, 0);
  double save_cost = 0;
  std::map<std::string, Save> additions{};
  double next_progress = 0;
  double next_question = 0;
  bool was_cancelled = false;

  bool is_cancelled() {
    if (was_cancelled || !options.cancelled) return was_cancelled;
    if (seconds_since(options.start) < next_question) return false;
    was_cancelled = options.cancelled();
    next_question = seconds_since(options.start) + cancellation_interval;
    return was_cancelled;
  }

  /// A rank on its own, with nothing to save, need not wait for a safe point.
  void stop_if_free_to() {
    if (is_cancelled() && options.checkpoint.empty() && size_of(comm) == 1) {
      throw Interrupted("cancelled");
    }
  }

  void tell(Severity severity, std::string_view line) {
    if (!leads) return;
    const std::string spelled = spell_options(line, options.spelling);
    if (options.on_message) return options.on_message(severity, spelled);
    console.print(severity == Severity::warning ? "warning: " + spelled : spelled);
  }

  void reach(Milestone milestone) const {
    if (options.on_milestone) options.on_milestone(milestone);
  }

  /// Collective.
  void save(Run& run, const Save& save_solver) {
    const Phase timer = run.phase("checkpoint");
    const double started = run.elapsed();
    CheckpointWriter out(comm, options.checkpoint, options.identity);
    save_journal(comm, journal, out);
    save_solver(out);
    for (const auto& [owner, addition] : additions) {
      if (addition) addition(out);
    }
    out.commit();
    ++journal.checkpoints;
    save_cost = run.elapsed() - started;
  }

  /// Collective. Hours of work are worth more than one checkpoint, so a failure only warns.
  void save_if_possible(Run& run, const Save& save_solver) {
    try {
      save(run, save_solver);
    } catch (const InputError& error) {
      run.warn(fmt::format("{}; going on without this checkpoint", error.what()));
    }
    next_save = run.elapsed() + save_interval(options, run.elapsed(), save_cost);
  }
};

Run::Phase::Phase(Run& run, std::string_view name) : run_(run) {
  run_.state_->stop_if_free_to();
  run_.state_->journal.phases.enter(name);
  if (name == "write") run_.state_->reach(Milestone::under_way);
}

Run::Phase::~Phase() { run_.state_->journal.phases.leave(); }

Run::Run(MPI_Comm comm, RunOptions options) : state_(new State{comm, std::move(options)}) {
  const std::string& path = state_->options.checkpoint;
  if (path.empty()) return;
  const Phase timer = phase("read");
  if (state_->leads && !state_->options.dry_run) remove_drafts_of(path);
  if (size_of(comm) > 1 && !AtomicFile(comm, path).reaches_writers(true)) {
    throw InputError(path, "a checkpoint needs a folder that all nodes see, and can lock files in");
  }
  std::error_code unreadable;
  if (!any_rank(comm, std::filesystem::exists(path, unreadable))) return;
  load_journal(comm, state_->resumed.emplace(comm, path, state_->options.identity),
               state_->journal);
  note(fmt::format("resuming from {} at round {}", path, state_->journal.rounds));
}

Run::~Run() = default;

MPI_Comm Run::comm() const { return state_->comm; }
const RunOptions& Run::options() const { return state_->options; }

double Run::elapsed() const { return seconds_since(options().start); }

bool Run::has_time_limit() const { return std::isfinite(options().time_limit); }

double Run::seconds_left() const {
  const double limit = options().time_limit;
  const double launch = std::min(launch_seconds, largest_launch_share * limit);
  return std::max(0.0, limit - launch - state_->reserve - state_->save_cost - elapsed());
}

void Run::reserve(double seconds) { state_->reserve = seconds; }

bool Run::safe_point(const Save& save) {
  State& state = *state_;
  // What follows a cut is no longer on the path of an unbroken run, and must not be saved.
  if (state.journal.timed_out) return false;
  const bool saves = save && !options().checkpoint.empty();
  // A run with a checkpoint goes on to a point at which it can save.
  const bool may_stop = saves || (options().cancelled && options().checkpoint.empty());
  if (!may_stop && !has_time_limit()) return true;

  const double now = elapsed();
  const double stretch = now - state.last_safe_point.value_or(now);
  std::array<int, 3> votes{
      static_cast<int>(seconds_left() <= stretch),
      static_cast<int>((saves && take_stop_request()) || (may_stop && state.is_cancelled())),
      static_cast<int>(saves && now >= state.next_save)};
  all_reduce(comm(), std::span(votes), MPI_MAX);
  const auto [late, stop, due] = votes;
  if (saves) state.reach(Milestone::under_way);
  if (stop != 0) {
    if (!saves) throw Interrupted("cancelled");
    state.save(*this, save);
    throw Interrupted(fmt::format("stopped on request; run the same command to go on from {}",
                                  options().checkpoint));
  }
  if (saves && (late != 0 || due != 0)) state.save_if_possible(*this, save);
  state.last_safe_point = elapsed();
  state.journal.timed_out = late != 0;
  return late == 0;
}

bool Run::is_stopping() const {
  if (state_->journal.timed_out) return false;
  return state_->is_cancelled() || (stop_requested() && !options().checkpoint.empty());
}

void Run::save_now(const Save& save) {
  if (options().checkpoint.empty() || state_->journal.timed_out) return;
  state_->reach(Milestone::under_way);
  state_->save_if_possible(*this, save);
}

void Run::also_save(Save save, const std::string& owner) {
  state_->additions[owner] = std::move(save);
}

void Run::set_timed_out() { state_->journal.timed_out = true; }
bool Run::timed_out() const { return state_->journal.timed_out; }

const CheckpointReader* Run::resumed() const {
  return state_->resumed ? &*state_->resumed : nullptr;
}

bool Run::admit(const MemoryNeed& need) {
  const MemoryEstimate estimate = require_memory(comm(), need, "this job");
  state_->reach(Milestone::inputs_read);
  if (!options().checkpoint.empty()) {
    state_->save_cost =
        std::min(need.divided / memory_saved_per_second, longest_save_interval / work_per_save);
    state_->next_save = save_interval(options(), 0, state_->save_cost);
  }
  figure("estimated_memory_bytes", static_cast<std::int64_t>(estimate.rank));
  figure("estimated_total_memory_bytes", static_cast<std::int64_t>(estimate.total));
  if (options().dry_run) {
    state_->tell(Severity::note,
                 fmt::format("dry run: the inputs are in order; expect {} of memory per rank, {} "
                             "per node, {} in all",
                             format_bytes(estimate.rank), format_bytes(estimate.node),
                             format_bytes(estimate.total)));
  }
  return !options().dry_run;
}

void Run::note(std::string_view line) {
  if (!options().quiet) state_->tell(Severity::note, line);
}

void Run::warn(std::string_view line) { state_->tell(Severity::warning, line); }

void Run::progress(double fraction) {
  state_->stop_if_free_to();
  if (!state_->leads) return;
  const std::string phase = Phases::current();
  if (options().on_progress) {
    if (elapsed() < state_->next_progress) return;
    options().on_progress(phase, fraction > 0 ? std::min(fraction, 1.0) : 0);
    state_->next_progress = elapsed() + progress_interval;
    return;
  }
  if (options().quiet || !state_->console.progress_due(elapsed())) return;
  std::string detail;
  if (const History::Row* row = state_->journal.history.latest(phase)) {
    for (const auto& [name, value] : row->samples)
      detail += fmt::format(", {} {:.7g}", name, value);
  }
  state_->console.show_progress(elapsed(), phase, fraction, detail);
}

void Run::count_round(std::int64_t rounds) { state_->journal.rounds += rounds; }
void Run::count_updates(std::int64_t updates) { state_->journal.updates += updates; }
void Run::set_converged(bool converged) { state_->journal.converged = converged; }

void Run::record(std::initializer_list<Sample> samples) {
  if (!state_->leads) return;
  Journal& journal = state_->journal;
  journal.history.add(
      {Phases::current(), elapsed(), journal.rounds, {samples.begin(), samples.end()}});
}

void Run::figure(std::string_view name, Figure value) {
  state_->journal.figures.emplace_back(name, std::move(value));
}

void Run::chart(Chart chart) { state_->journal.charts.push_back(std::move(chart)); }

std::string Run::report(const std::vector<std::pair<std::string, Figure>>& settings) {
  return make_report(comm(), state_->journal, settings, elapsed());
}

}  // namespace fovea
