#include "matching/growth/ball_shape.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::matching {

BallShape::BallShape(std::span<const std::int64_t> offsets, std::span<const Node> neighbours)
    : offsets_(offsets), neighbours_(neighbours), reached_from_(offsets.size() - 1, no_node) {}

std::array<float, BallShape::count> BallShape::operator()(Node centre) {
  constexpr int knit_shells = 2;
  constexpr std::int64_t most_links = 4096;
  constexpr int most_shells = 64;
  std::array<float, count> shape{};
  int next = knit_shells;
  float goal = 12;
  std::int64_t links = 0;
  ball_.assign(1, centre);
  reached_from_[centre] = centre;
  std::size_t inner = 0;
  int radius = 0;
  for (; next < count && inner < ball_.size() && links < most_links && radius < most_shells;
       ++radius) {
    const std::size_t before = ball_.size();
    const std::int64_t links_before = links;
    for (; inner < before && links < most_links; ++inner) {
      const Node node = ball_[inner];
      const std::int64_t end = std::min(offsets_[node + 1], offsets_[node] + most_links);
      links += end - offsets_[node];
      for (auto link = offsets_[node]; link < end; ++link) {
        if (reached_from_[neighbours_[link]] == centre) continue;
        reached_from_[neighbours_[link]] = centre;
        ball_.push_back(neighbours_[link]);
      }
    }
    const auto added = static_cast<float>(ball_.size() - before);
    if (radius >= 1 && radius <= knit_shells) {
      shape[radius - 1] = 4 * added / static_cast<float>(links - links_before + 1);
    }
    for (; next < count && static_cast<float>(ball_.size()) >= goal; goal *= 2) {
      const float part = (goal - static_cast<float>(before)) / added;
      shape[next++] = std::log(1 + static_cast<float>(radius) + part);
    }
  }
  std::fill(shape.begin() + next, shape.end(), std::log(2 + static_cast<float>(radius)));
  return shape;
}

}  // namespace fovea::matching
