#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "run/petsc_log.hpp"

namespace fovea {

/// What one rank has spent.
struct Cost {
  double seconds = 0;  ///< By the stage's timer in PETSc's log.
  double waiting = 0;  ///< Seconds inside MPI.
  double compute = 0;  ///< Processor seconds outside MPI: meaningful also when ranks share a core.
  double bytes = 0;
  double messages = 0;

  void add(const Cost& other, double factor = 1);
};

/// A rank's costs since this object was made, by the stages of PETSc's log. The stages belong to
/// the process, so a run within a run adds to both. The main stage is called "other".
class Phases {
 public:
  struct Entry {
    std::string name;
    Cost cost{};
    EventCosts events{};
    int visits = 0;
  };

  /// @param start_seconds What it took to get here, which becomes the phase "start".
  explicit Phases(double start_seconds);
  void enter(std::string_view name);
  void leave();

  [[nodiscard]] static std::string current();
  /// "other" and "start", then those that were entered.
  [[nodiscard]] std::vector<Entry> entries();
  /// The most private memory that the rank has held, as far as the ends of phases show it.
  [[nodiscard]] double private_peak() const { return private_peak_; }

 private:
  void sample_memory();

  double start_seconds_;
  std::vector<Entry> earlier_;
  double next_sample_ = 0;
  double resident_peak_ = 0;
  double private_peak_ = 0;
};

}  // namespace fovea
