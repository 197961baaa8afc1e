#include "matching/growth/column_graph.hpp"

#include <algorithm>

#include "fovea/core/random.hpp"

namespace fovea::matching {

ColumnGraph::ColumnGraph(const Machine& machine, const GraphSide& side, LargeVector<Profile> own)
    : degrees(side.degrees) {
  if (size_of(machine.comm) == 1) {
    offsets = side.links.offsets;
    neighbours = side.links.neighbours;
    marks = own_marks_ = side.marks;
    profiles = own_profiles_ = std::move(own);
    return;
  }
  offsets = shared_offsets_.emplace(machine, side.links.global_offsets()).values();
  neighbours = shared_neighbours_.emplace(machine, side.links.neighbours).values();
  if (side.links.has_weights) marks = shared_marks_.emplace(machine, side.marks).values();
  profiles = shared_profiles_.emplace(machine, own).values();
}

float closure_of(std::span<const std::int64_t> offsets, std::span<const Node> neighbours) {
  constexpr int samples = 2048;
  if (neighbours.empty()) return 0;
  const auto size = static_cast<Node>(offsets.size()) - 1;
  const auto degree = [&](Node node) {
    return static_cast<Node>(offsets[node + 1] - offsets[node]);
  };
  const auto around = [&](Node node) { return neighbours.subspan(offsets[node], degree(node)); };
  Random random(keyed_bits(size));
  const auto any_of = [&](std::span<const Node> nodes) {
    return nodes[random.below(nodes.size())];
  };
  double excess = 0;
  int tried = 1;
  for (int sample = 0; sample < samples; ++sample) {
    const Node right = random.below(size);
    if (degree(right) < 2) continue;
    const Node shared = any_of(around(right));
    const Node other = any_of(around(right));
    const Node wrong = any_of(around(shared));
    if (other == shared || wrong == right) continue;
    ++tried;
    const double by_degree =
        1.0 * degree(wrong) * degree(other) / static_cast<double>(neighbours.size());
    excess += (std::ranges::binary_search(around(wrong), other) ? 1 : 0) - std::min(1.0, by_degree);
  }
  return static_cast<float>(std::max(0.0, excess / tried));
}

}  // namespace fovea::matching
