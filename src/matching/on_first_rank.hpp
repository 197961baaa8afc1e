#pragma once

#include <functional>

#include "fovea/core/comm.hpp"
#include "fovea/run/run.hpp"

namespace fovea::matching {

/// Calls `work(is_late)` on rank 0, while the other ranks wait. It must ask `is_late` often, which
/// brings all ranks to a safe point now and then, and so may throw. Collective.
template <class Work>
void on_first_rank(Run& run, const Run::Save& save, Work work) {
  constexpr double seconds_between = 0.05;
  const auto meets = [&](bool goes_on) {
    broadcast(run.comm(), goes_on);
    if (goes_on) std::ignore = run.safe_point(save);
    return goes_on;
  };
  if (rank_of(run.comm()) != 0) {
    while (meets(true)) {
    }
    return;
  }
  double next = run.elapsed() + seconds_between;
  work(std::function<bool()>([&] {
    if (run.elapsed() >= next) {
      meets(true);
      next = run.elapsed() + seconds_between;
    }
    return run.timed_out() || run.seconds_left() <= 0;
  }));
  meets(false);
}

}  // namespace fovea::matching
