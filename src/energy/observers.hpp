#pragma once

#include <mpi.h>

#include <string>

#include "fovea/energy/relax.hpp"

namespace fovea {

/// The energy and the window's size after each round, as CSV. Operations are collective.
class Trace {
 public:
  explicit Trace(MPI_Comm comm);
  void add(const Snapshot& snapshot);
  void write(const std::string& path) const;
  /// With these, a resumed run's trace is that of an unbroken one; see `Run::also_save`.
  void save(CheckpointWriter& out) const;
  void restore(const CheckpointReader& saved);

 private:
  MPI_Comm comm_;
  std::string text_;
};

/// Pictures `frame-0000.png`, ... of the outputs in grey and the window in red, at ever longer
/// intervals. Of three dimensions they show the middle plane. Operations are collective.
class Frames {
 public:
  /// Makes the folder. Throws InputError if it cannot, or if there is no grid.
  /// @param black The output that is drawn black; 1 is white.
  Frames(MPI_Comm comm, std::string folder, const Layout& layout, Partition neurons, double black);
  void add(const Snapshot& snapshot);
  void save(CheckpointWriter& out) const;
  void restore(const CheckpointReader& saved);

 private:
  MPI_Comm comm_;
  std::string folder_;
  Grid grid_;
  Partition neurons_;
  double black_;
  int frames_ = 0;
  std::int64_t next_round_ = 0;
};

}  // namespace fovea
