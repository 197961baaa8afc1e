#include "run/phases.hpp"

#include <algorithm>

#include "core/processor_time.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"
#include "run/process.hpp"

namespace fovea {
namespace {

Cost cost_so_far() {
  const Traffic& sent = traffic();
  return {.seconds = MPI_Wtime(),
          .waiting = sent.seconds,
          .compute = processor_seconds() - sent.cpu_seconds,
          .bytes = static_cast<double>(sent.bytes),
          .messages = static_cast<double>(sent.messages)};
}

}  // namespace

void Cost::add(const Cost& other, double factor) {
  seconds += factor * other.seconds;
  waiting += factor * other.waiting;
  compute += factor * other.compute;
  bytes += factor * other.bytes;
  messages += factor * other.messages;
}

Phases::Phases(double start_seconds) : charged_(cost_so_far()) {
  entries_.push_back({"start", {.seconds = start_seconds}, log_stage("start")});
  entries_[0].earlier_events = events_in(main_stage);
  sample_memory();
}

void Phases::enter(std::string_view name) {
  charge();
  const int stage = log_stage(name);
  check(PetscLogStagePush(stage));
  const auto found = std::ranges::find(entries_, name, &Entry::name);
  open_.push_back(found - entries_.begin());
  if (found == entries_.end()) entries_.push_back({std::string(name), {}, stage, events_in(stage)});
}

void Phases::leave() {
  charge();
  static_cast<void>(PetscLogStagePop());
  open_.pop_back();
}

void Phases::charge() {
  constexpr double seconds_between_samples = 0.02;
  const Cost now = cost_so_far();
  Cost& cost = entries_[open_.back()].cost;
  cost.add(now);
  cost.add(charged_, -1);
  charged_ = now;
  if (now.seconds - sampled_at_ > seconds_between_samples) sample_memory();
}

void Phases::sample_memory() {
  // The kernel keeps a peak only of the whole resident size. If that rose since the last sample,
  // the private part of it is what is not mapped now.
  const MemoryUse use = memory_use();
  const double at_peak = use.peak > resident_peak_ ? use.peak - use.mapped : 0;
  private_peak_ = std::max({private_peak_, use.own, at_peak});
  resident_peak_ = use.peak;
  sampled_at_ = charged_.seconds;
}

}  // namespace fovea
