#include "matching/symmetry/surroundings.hpp"

#include <utility>

#include "matching/symmetry/colouring.hpp"

namespace fovea::matching {

bool Surroundings::take_cut_short() { return std::exchange(cut_short_, false); }

std::uint64_t Surroundings::signature(Node centre, std::int64_t budget) {
  ball_.assign(1, {centre, 0});
  place_[centre] = 0;
  for (std::size_t layer = 0, end = 1; layer < end; layer = std::exchange(end, ball_.size())) {
    for (std::size_t k = layer; k < end && budget >= 0; ++k) budget -= graph_.degree(ball_[k].node);
    if (budget < 0) {
      cut_short_ = true;
      break;
    }
    for (std::size_t k = layer; k < end; ++k) __builtin_prefetch(graph_[ball_[k].node].data());
    for (std::size_t k = layer; k < end; ++k) {
      for (const Node neighbour : graph_[ball_[k].node]) {
        __builtin_prefetch(&place_[neighbour]);
        __builtin_prefetch(&graph_.offsets[neighbour]);
      }
    }
    const std::uint64_t depth = mix(layer + 1) | 1;
    for (std::size_t k = layer; k < end; ++k) {
      const Node node = ball_[k].node;
      for (auto link = graph_.offsets[node]; link < graph_.offsets[node + 1]; ++link) {
        const Node neighbour = graph_.neighbours[link];
        if (place_[neighbour] == no_node) {
          place_[neighbour] = static_cast<Node>(ball_.size());
          ball_.push_back({neighbour, 0});
        }
        ball_[place_[neighbour]].links += depth * link_signature(graph_.weight(link));
      }
      work_ += 1 + graph_.degree(node);
    }
  }
  std::uint64_t digest = 0;
  for (const Reached& reached : ball_) {
    digest += mix(reached.links);
    place_[reached.node] = no_node;
  }
  return digest;
}

}  // namespace fovea::matching
