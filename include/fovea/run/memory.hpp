#pragma once

#include <mpi.h>

#include <string>
#include <string_view>

namespace fovea {

/// The peak memory that a job is expected to take, in bytes, beyond that of an idle process.
struct MemoryNeed {
  double divided = 0;   ///< In all; the ranks share it out evenly.
  double per_node = 0;  ///< Held once on every node.
  double per_rank = 0;  ///< Held by every rank.
};

/// Expected peaks in bytes, the idle processes included.
struct MemoryEstimate {
  double rank = 0;   ///< Resident on one rank, counting what it shares with its node.
  double node = 0;   ///< On the node with the most ranks.
  double total = 0;  ///< Over all nodes.
};

/// Collective. Throws InputError, naming `what` and the remedy, if `need` exceeds what a node has
/// or what its control group (a container, a batch job) allows.
MemoryEstimate require_memory(MPI_Comm comm, const MemoryNeed& need, std::string_view what);

/// The largest resident size that this process has had, in bytes.
[[nodiscard]] double peak_memory();

/// "1.25 GB", "380 MB".
[[nodiscard]] std::string format_bytes(double bytes);

}  // namespace fovea
