#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/attention/attention.hpp"
#include "fovea/core/graph_matrix.hpp"
#include "fovea/energy/layout.hpp"

namespace fovea {

/// Finds the rows whose fields a window has changed, in a time that follows the window.
class AffectedRows {
 public:
  explicit AffectedRows(const GraphMatrix& couplings);

  /// The owned rows that are among `rows`, next to one, or next to a ghost that `route` wrote.
  /// It may name more. The list lasts until the next call.
  [[nodiscard]] std::span<const Node> of(std::span<const Node> rows, const Route& route);
  [[nodiscard]] std::span<const Node> everything() const { return everything_; }

 private:
  const GraphMatrix& couplings_;
  LargeVector<Node> everything_;
  std::vector<std::int64_t> first_beside_;  ///< For each ghost, then the end.
  std::vector<Node> beside_ghosts_;
  std::vector<std::uint8_t> listed_;
  std::vector<Node> list_;
};

/// The route of a window's rows. Collective.
[[nodiscard]] inline Route route_of(const GraphMatrix& couplings, const Window& window) {
  const Ghosts& ghosts = couplings.ghosts();
  return window.size == couplings.rows().total() ? ghosts.all() : ghosts.route(window.units);
}

/// `options` with the blocks and the grid of a problem.
[[nodiscard]] AttentionOptions fitted_to(const Layout& layout, Node neurons,
                                         AttentionOptions options);

/// A positive benefit as a float that is neither 0 nor so large that sums overflow.
[[nodiscard]] inline float as_benefit(double benefit) {
  return static_cast<float>(std::clamp(benefit, 1e-36, 1e30));
}

}  // namespace fovea
