#pragma once

#include <memory>
#include <span>
#include <vector>

#include "fovea/attention/attention.hpp"

namespace fovea {

/// A box of real neurons on a grid. The virtual neuron at p is played by the real one at p modulo
/// the box's sides, so a roll by one cell reassigns one face and leaves the rest as they are.
class RollingWindow {
 public:
  /// Starts in the grid's first corner. `sides` must fit into the grid.
  RollingWindow(const Grid& grid, Point sides);

  /// Rolls cell by cell, or jumps if that is less work. The box must stay inside the grid.
  void move_to(const Point& corner);

  [[nodiscard]] bool contains(const Point& point) const;
  /// For each real neuron, the id of the virtual one that it plays.
  [[nodiscard]] std::span<const Node> played() const { return played_; }

 private:
  void assign(const Point& from, const Point& extent);

  Grid grid_;
  Point sides_;
  Point corner_{};
  std::vector<Node> played_;
};

/// Windows that climb the benefit which they hold, and jump when it is spent or far below that of
/// the best block.
[[nodiscard]] std::unique_ptr<Attention> make_rolling_attention(MPI_Comm comm, const Grid& grid,
                                                                const AttentionOptions& options);

}  // namespace fovea
