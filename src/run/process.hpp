#pragma once

// What Linux says about this process and its limits.

#include <mpi.h>

namespace fovea {

/// In bytes.
struct MemoryUse {
  double peak = 0;    ///< The largest resident size so far.
  double own = 0;     ///< Resident now, and private.
  double mapped = 0;  ///< Resident now, and shared: libraries and shared arrays.
};

[[nodiscard]] MemoryUse memory_use();

/// The node's memory, or the smallest limit of the control groups that hold this process.
[[nodiscard]] double node_memory_limit();

/// The limit of `ulimit -v` or `ulimit -d`; huge if there is none.
[[nodiscard]] double process_memory_limit();

/// Where the ranks of a communicator run.
struct Placement {
  int ranks_here = 1;  ///< On this rank's host.
  int hosts = 1;
  int cores = 1;  ///< That the ranks can keep busy: fewer than they are, if some must share one.
};

/// Collective.
[[nodiscard]] Placement placement_of(MPI_Comm comm);

}  // namespace fovea
