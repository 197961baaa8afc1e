#pragma once

#include <algorithm>
#include <array>

#include "fovea/core/partition.hpp"

namespace fovea {

/// A cell of a grid, or a grid's sides, as (x, y, z).
using Point = std::array<Node, 3>;

/// Neurons on a grid of one to three dimensions. Files count its cells with x running fastest.
/// Neurons are numbered along thin bars instead, so that a run of ids is a compact tile.
class Grid {
 public:
  /// @param tile_size How many consecutive ids should form a tile; a power of two.
  Grid(Point sides, Node tile_size);

  [[nodiscard]] const Point& sides() const { return sides_; }
  [[nodiscard]] Node cells() const { return sides_[0] * sides_[1] * sides_[2]; }
  [[nodiscard]] int dimensions() const { return sides_[2] > 1 ? 3 : sides_[1] > 1 ? 2 : 1; }

  [[nodiscard]] Node id(const Point& point) const {
    const Bar bar = bar_at(point[1], point[2]);
    return bar.first + (point[0] * bar.depth + point[2] - bar.z) * bar.height + point[1] - bar.y;
  }
  [[nodiscard]] Point point(Node id) const;

  /// A neuron's id, from its cell's place in a file.
  [[nodiscard]] Node id_of_cell(Node cell) const {
    return id({cell % sides_[0], cell / sides_[0] % sides_[1], cell / sides_[0] / sides_[1]});
  }

 private:
  struct Bar {
    Node y, z, height, depth, first;
  };

  [[nodiscard]] Bar bar_at(Node y, Node z) const {
    y &= -thickness_;
    z &= -thickness_;
    const Node depth = std::min(thickness_, sides_[2] - z);
    const Node first = (z * sides_[1] + y * depth) * sides_[0];
    return {y, z, std::min(thickness_, sides_[1] - y), depth, first};
  }

  Point sides_;
  Node thickness_;
};

}  // namespace fovea
