#include "fovea/attention/grid.hpp"

#include <bit>

namespace fovea {

Grid::Grid(Point sides, Node tile_size)
    : sides_(sides),
      thickness_(1 << ((std::countr_zero(static_cast<unsigned>(tile_size)) + 1) / dimensions())) {}

Point Grid::point(Node id) const {
  const Node z = id / (sides_[0] * sides_[1]);
  const Bar slab = bar_at(0, z);
  const Bar bar = bar_at((id - slab.first) / (sides_[0] * slab.depth), z);
  const Node within = id - bar.first;
  return {within / bar.height / bar.depth, bar.y + within % bar.height,
          bar.z + within / bar.height % bar.depth};
}

}  // namespace fovea
