#include "matching/start/ball_shape.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace fovea::matching {
namespace {

constexpr std::int64_t most_ball_links = 4096;

}  // namespace

BallShape::BallShape(const Links& graph)
    : graph_(graph), reached_from_(graph.size(), no_node), ball_(2 * most_ball_links + 1) {}

// No branch depends on what a link leads to, so the reads of a whole shell overlap.
inline std::int64_t BallShape::reach_from(Node node, Node centre) {
  const std::int64_t first = graph_.offsets[node];
  const std::int64_t end = std::min(graph_.offsets[node + 1], first + most_ball_links);
  std::size_t size = size_;
  for (const Node other : graph_.neighbours.subspan(first, end - first)) {
    __builtin_prefetch(&graph_.offsets[other]);
    ball_[size] = other;
    size += static_cast<std::size_t>(std::exchange(reached_from_[other], centre) != centre);
  }
  size_ = size;
  return end - first;
}

std::array<float, BallShape::count> BallShape::operator()(Node centre) {
  constexpr int knit_shells = 2;
  constexpr int most_shells = 64;
  std::array<float, count> shape{};
  int next = knit_shells;
  float goal = 12;
  std::int64_t links = 0;
  ball_[0] = centre;
  size_ = 1;
  reached_from_[centre] = centre;
  std::size_t inner = 0;
  int radius = 0;
  for (; next < count && inner < size_ && links < most_ball_links && radius < most_shells;
       ++radius) {
    const std::size_t before = size_;
    const std::int64_t links_before = links;
    for (std::size_t k = inner; k < before; ++k) {
      __builtin_prefetch(graph_.neighbours.data() + graph_.offsets[ball_[k]]);
    }
    for (; inner < before && links < most_ball_links; ++inner)
      links += reach_from(ball_[inner], centre);
    const auto added = static_cast<float>(size_ - before);
    if (radius >= 1 && radius <= knit_shells) {
      shape[radius - 1] = 4 * added / static_cast<float>(links - links_before + 1);
    }
    for (; next < count && static_cast<float>(size_) >= goal; goal *= 2) {
      const float part = (goal - static_cast<float>(before)) / added;
      shape[next++] = std::log(1 + static_cast<float>(radius) + part);
    }
  }
  std::fill(shape.begin() + next, shape.end(), std::log(2 + static_cast<float>(radius)));
  return shape;
}

}  // namespace fovea::matching
