#pragma once

#include <cstdint>
#include <functional>

#include "fovea/attention/attention.hpp"

namespace fovea {

/// Virtual neurons, of which a window at a time is made real. All operations are collective.
class Network {
 public:
  virtual ~Network() = default;
  [[nodiscard]] virtual Benefits& benefits() = 0;
  /// Fixes the real neurons.
  virtual void load(const Window& window) = 0;
  /// Moves the real neurons while the others stand still.
  virtual void advance() = 0;
  /// Stores the real neurons, tells other ranks, and updates the benefits that they touch.
  virtual void commit(const Window& window) = 0;
};

struct Attendance {
  std::int64_t rounds = 0;
  std::int64_t updates = 0;  ///< The sizes of all windows, added up.
  bool at_rest = false;      ///< Converged, rather than stopped.
};

/// Called after each round, with the same answer on all ranks: whether to go on.
using AfterRound = std::function<bool(const Attendance&, const Window&)>;

/// Alternates the two clocks: the window moves, then its neurons do. Collective.
/// @param so_far The counts to go on from.
Attendance attend(Network& network, Attention& attention, const AfterRound& go_on,
                  Attendance so_far = {});

}  // namespace fovea
