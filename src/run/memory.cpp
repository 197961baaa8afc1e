#include "fovea/run/memory.hpp"

#include <fmt/core.h>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "run/process.hpp"

namespace fovea {
namespace {

constexpr double idle_process_bytes = 43e6;  // MPI, PETSc and the libraries that they load.

std::string remedy_for(const MemoryNeed& need, double limit) {
  const double undivided = need.per_node + need.per_rank + idle_process_bytes;
  if (undivided >= limit) return "use nodes with more memory, or ask for more (sbatch --mem)";
  return "spread the ranks over more nodes, or ask for more memory (sbatch --mem)";
}

}  // namespace

MemoryEstimate require_memory(MPI_Comm comm, const MemoryNeed& need, std::string_view what) {
  const int neighbours = placement_of(comm).ranks_here;
  const double own = idle_process_bytes + need.per_rank + need.divided / size_of(comm);
  const double rank = own + need.per_node;
  const double node = own * neighbours + need.per_node;
  agree(comm, [&] {
    if (const double limit = node_memory_limit(); node > limit) {
      throw InputError(fmt::format("{} needs about {} of memory on a node that offers {}: {}", what,
                                   format_bytes(node), format_bytes(limit),
                                   remedy_for(need, limit)));
    }
    if (const double limit = process_memory_limit(); rank > limit) {
      throw InputError(fmt::format(
          "{} needs about {} of memory on each rank, and ulimit allows {}: raise the limit, or "
          "use more ranks",
          what, format_bytes(rank), format_bytes(limit)));
    }
  });
  return {.rank = rank, .node = all_max(comm, node), .total = all_sum(comm, node / neighbours)};
}

double peak_memory() { return memory_use().peak; }

std::string format_bytes(double bytes) {
  constexpr double step_size = 1000;
  constexpr double rounds_up = 999.5;
  for (const char* unit : {"B", "kB", "MB", "GB", "TB"}) {
    if (bytes < rounds_up) return fmt::format("{:.3g} {}", bytes, unit);
    bytes /= step_size;
  }
  return fmt::format("{:.3g} PB", bytes);
}

}  // namespace fovea
