#include <alloca.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <string_view>

#include "cli/program.hpp"

namespace {

bool is_limited(int resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/// OpenBLAS starts a thread for each core as it is loaded, and each tries for ever to map 128 MB.
/// Under `ulimit -v` the process then hangs. Only the environment that it starts with prevents
/// that, so it starts again. This runs before the libraries, and may not allocate.
void restart_without_blas_threads(int /*argc*/, char** argv, char** environment) {
  if (!is_limited(RLIMIT_AS) && !is_limited(RLIMIT_DATA)) return;
  std::size_t count = 0;
  for (; environment[count] != nullptr; ++count) {
    if (std::string_view(environment[count]).starts_with("OPENBLAS_NUM_THREADS=")) return;
  }
  auto** extended = static_cast<char**>(alloca((count + 2) * sizeof(char*)));
  extended[0] = const_cast<char*>("OPENBLAS_NUM_THREADS=1");
  std::copy_n(environment, count + 1, extended + 1);
  execve("/proc/self/exe", argv, extended);
}

[[gnu::used, gnu::section(".preinit_array")]] const auto before_libraries =
    restart_without_blas_threads;

}  // namespace

int main(int argc, char** argv) { return fovea::cli::run_program({argv + 1, argv + argc}); }
