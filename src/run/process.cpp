#include "run/process.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

/// The smallest number in the files called `name` in `group` and the groups above it.
double control_group_limit(const std::filesystem::path& mount, std::filesystem::path group,
                           const char* name) {
  double limit = std::numeric_limits<double>::infinity();
  for (group = group.relative_path();; group = group.parent_path()) {
    double bytes = 0;
    if (std::ifstream(mount / group / name) >> bytes) limit = std::min(limit, bytes);
    if (group.empty()) return limit;
  }
}

}  // namespace

MemoryUse memory_use() {
  // getrusage would include the peak of the process that launched this one.
  constexpr double bytes_per_kibibyte = 1024;
  MemoryUse use;
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    const auto bytes = [&] {
      return bytes_per_kibibyte * std::stod(line.substr(line.find(':') + 1));
    };
    if (line.starts_with("VmHWM:")) use.peak = bytes();
    if (line.starts_with("RssAnon:")) use.own = bytes();
    if (line.starts_with("RssFile:") || line.starts_with("RssShmem:")) use.mapped += bytes();
  }
  return use;
}

double node_memory_limit() {
  auto limit = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::string group = line.substr(line.rfind(':') + 1);
    if (line.starts_with("0::")) {
      limit = std::min(limit, control_group_limit("/sys/fs/cgroup", group, "memory.max"));
    } else if (line.find(":memory:") != std::string::npos) {
      limit = std::min(
          limit, control_group_limit("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"));
    }
  }
  return limit;
}

Placement placement_of(MPI_Comm comm) {
  if (size_of(comm) == 1) return {};
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
    std::memset(&allowed, -1, sizeof allowed);
  MPI_Comm host = MPI_COMM_NULL;
  {
    const TrafficScope scope(0);
    MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Allreduce(MPI_IN_PLACE, &allowed, sizeof allowed, MPI_BYTE, MPI_BOR, host);
  }
  const int ranks = size_of(host);
  const int counts = rank_of(host) == 0 ? 1 : 0;
  MPI_Comm_free(&host);
  return {ranks, all_sum(comm, counts),
          all_sum(comm, counts * std::min(ranks, CPU_COUNT(&allowed)))};
}

double process_memory_limit() {
  rlimit addresses{};
  rlimit data{};
  getrlimit(RLIMIT_AS, &addresses);
  getrlimit(RLIMIT_DATA, &data);
  return static_cast<double>(std::min(addresses.rlim_cur, data.rlim_cur));
}

}  // namespace fovea
