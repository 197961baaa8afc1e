#include "run/phases.hpp"

#include <algorithm>
#include <utility>

#include "core/processor_time.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"
#include "run/process.hpp"

namespace fovea {
namespace {

/// The process's stages. PETSc times them and their events; processor time and traffic, which it
/// does not see, are added here.
class StageTable {
 public:
  StageTable() {
    start_event_log();
    check(PetscLogStageRegister("report", &reading_));
  }

  void push(std::string_view name) {
    charge();
    const auto found = std::ranges::find(totals_, name, &Phases::Entry::name);
    open_.push_back(found - totals_.begin());
    if (found == totals_.end()) {
      totals_.push_back({std::string(name)});
      check(PetscLogStageRegister(totals_.back().name.c_str(), &stages_.emplace_back().id));
    }
    ++totals_[open_.back()].visits;
    check(PetscLogStagePush(stages_[open_.back()].id));
  }

  void pop() {
    charge();
    static_cast<void>(PetscLogStagePop());
    open_.pop_back();
  }

  [[nodiscard]] const std::string& current() const { return totals_[open_.back()].name; }

  const std::vector<Phases::Entry>& totals() {
    charge();
    check(PetscLogStagePush(reading_));  // A stage's timer can be read only while it is paused.
    for (std::size_t k = 0; k < stages_.size(); ++k) {
      if (!std::exchange(stages_[k].is_unread, false)) continue;
      totals_[k].cost.seconds = seconds_in(stages_[k].id);
      totals_[k].events = events_in(stages_[k].id);
    }
    check(PetscLogStagePop());
    return totals_;
  }

 private:
  struct Stage {
    PetscLogStage id = 0;
    bool is_unread = false;
  };

  void charge() {
    const Traffic& sent = traffic();
    const Cost now{.waiting = sent.seconds,
                   .compute = processor_seconds() - sent.cpu_seconds,
                   .bytes = static_cast<double>(sent.bytes),
                   .messages = static_cast<double>(sent.messages)};
    totals_[open_.back()].cost.add(now);
    totals_[open_.back()].cost.add(std::exchange(charged_, now), -1);
    stages_[open_.back()].is_unread = true;
  }

  std::vector<Phases::Entry> totals_{{"other"}};
  std::vector<Stage> stages_{{}};
  std::vector<std::size_t> open_{0};
  PetscLogStage reading_ = 0;
  Cost charged_;
};

StageTable& process_stages() {
  static StageTable stages;
  return stages;
}

void subtract_earlier(Phases::Entry& entry, const Phases::Entry& earlier) {
  entry.cost.add(earlier.cost, -1);
  entry.visits -= earlier.visits;
  for (const auto& [name, before] : earlier.events) {
    EventCost& now = entry.events[name];
    now = {now.calls - before.calls, now.seconds - before.seconds, now.flops - before.flops};
    if (now.calls == 0) entry.events.erase(name);
  }
}

}  // namespace

void Cost::add(const Cost& other, double factor) {
  seconds += factor * other.seconds;
  waiting += factor * other.waiting;
  compute += factor * other.compute;
  bytes += factor * other.bytes;
  messages += factor * other.messages;
}

Phases::Phases(double start_seconds)
    : start_seconds_(start_seconds), earlier_(process_stages().totals()) {
  sample_memory();
}

void Phases::enter(std::string_view name) {
  if (MPI_Wtime() > next_sample_) sample_memory();
  process_stages().push(name);
}

void Phases::leave() {
  if (MPI_Wtime() > next_sample_) sample_memory();
  process_stages().pop();
}

std::string Phases::current() { return process_stages().current(); }

std::vector<Phases::Entry> Phases::entries() {
  sample_memory();
  std::vector<Entry> all = process_stages().totals();
  for (std::size_t k = 0; k < earlier_.size(); ++k) subtract_earlier(all[k], earlier_[k]);
  std::erase_if(all, [](const Entry& entry) { return entry.visits == 0 && entry.name != "other"; });
  all.insert(all.begin() + 1, {"start", {.seconds = start_seconds_}});
  return all;
}

void Phases::sample_memory() {
  constexpr double seconds_between_samples = 0.02;
  // The kernel keeps a peak only of the whole resident size. If that rose since the last sample,
  // the private part of it is what is not mapped now.
  const MemoryUse use = memory_use();
  const double at_peak = use.peak > resident_peak_ ? use.peak - use.mapped : 0;
  private_peak_ = std::max({private_peak_, use.own, at_peak});
  resident_peak_ = use.peak;
  next_sample_ = MPI_Wtime() + seconds_between_samples;
}

}  // namespace fovea
