#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "run/petsc_log.hpp"

namespace fovea {

/// What one rank has spent.
struct Cost {
  double seconds = 0;
  double waiting = 0;  ///< Seconds inside MPI.
  double compute = 0;  ///< Processor seconds outside MPI: meaningful also when ranks share a core.
  double bytes = 0;
  double messages = 0;

  void add(const Cost& other, double factor = 1);
};

/// Divides a rank's costs among named phases, which are stages of PETSc's log. What no phase claims
/// goes to "other".
class Phases {
 public:
  struct Entry {
    std::string name;
    Cost cost{};
    int stage = main_stage;
    EventCosts earlier_events{};  ///< Of other runs in this process.

    [[nodiscard]] EventCosts events() const { return events_in(stage, earlier_events); }
  };

  /// @param start_seconds What it took to get here, which becomes the phase "start".
  explicit Phases(double start_seconds);
  void enter(std::string_view name);
  void leave();
  /// Brings the costs up to this moment.
  void charge();

  [[nodiscard]] const std::string& current() const { return entries_[open_.back()].name; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  /// The most private memory that the rank has held, as far as the ends of phases show it.
  [[nodiscard]] double private_peak() const { return private_peak_; }

 private:
  void sample_memory();

  std::vector<Entry> entries_{{"other"}};
  std::vector<std::size_t> open_{0};
  Cost charged_;
  double sampled_at_ = 0;
  double resident_peak_ = 0;
  double private_peak_ = 0;
};

}  // namespace fovea
