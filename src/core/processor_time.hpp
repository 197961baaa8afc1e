#pragma once

#include <ctime>

namespace fovea {

/// The processor time of the calling thread. The whole process's clock would add what other
/// threads do, such as a BLAS's idle ones or a Python caller's.
inline double processor_seconds() {
  constexpr double nanosecond = 1e-9;
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return static_cast<double>(now.tv_sec) + nanosecond * static_cast<double>(now.tv_nsec);
}

}  // namespace fovea
