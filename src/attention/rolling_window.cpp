#include <cstdlib>

#include "attention/rolling.hpp"

namespace fovea {

RollingWindow::RollingWindow(const Grid& grid, Point sides)
    : grid_(grid), sides_(sides), played_(Grid(sides, 1).cells()) {
  assign(corner_, sides_);
}

void RollingWindow::move_to(const Point& corner) {
  double reassigned = 0;  // as a share of the box
  for (int axis = 0; axis < 3; ++axis) {
    reassigned += std::abs(corner[axis] - corner_[axis]) / static_cast<double>(sides_[axis]);
  }
  if (reassigned >= 1) {
    corner_ = corner;
    assign(corner_, sides_);
  }
  for (int axis = 0; axis < 3; ++axis) {
    while (corner_[axis] != corner[axis]) {
      const bool forwards = corner_[axis] < corner[axis];
      corner_[axis] += forwards ? 1 : -1;
      Point face = corner_;
      Point extent = sides_;
      if (forwards) face[axis] += sides_[axis] - 1;
      extent[axis] = 1;
      assign(face, extent);
    }
  }
}

bool RollingWindow::contains(const Point& point) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (point[axis] < corner_[axis] || point[axis] >= corner_[axis] + sides_[axis]) return false;
  }
  return true;
}

void RollingWindow::assign(const Point& from, const Point& extent) {
  for (Node z = from[2]; z < from[2] + extent[2]; ++z) {
    for (Node y = from[1]; y < from[1] + extent[1]; ++y) {
      const Node line = (z % sides_[2] * sides_[1] + y % sides_[1]) * sides_[0];
      for (Node x = from[0]; x < from[0] + extent[0]; ++x) {
        played_[line + x % sides_[0]] = grid_.id({x, y, z});
      }
    }
  }
}

}  // namespace fovea
