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

float ColumnGraph::closure() const {
  constexpr int samples = 2048;
  if (neighbours.empty()) return 0;
  Random random(keyed_bits(size()));
  const auto any_of = [&](std::span<const Node> nodes) {
    return nodes[random.below(nodes.size())];
  };
  double excess = 0;
  int tried = 1;
  for (int sample = 0; sample < samples; ++sample) {
    const Node right = random.below(size());
    if (degree(right) < 2) continue;
    const Node shared = any_of((*this)[right]);
    const Node other = any_of((*this)[right]);
    const Node wrong = any_of((*this)[shared]);
    if (other == shared || wrong == right) continue;
    ++tried;
    const double by_degree =
        1.0 * degree(wrong) * degree(other) / static_cast<double>(degrees.ends());
    excess +=
        (std::ranges::binary_search((*this)[wrong], other) ? 1 : 0) - std::min(1.0, by_degree);
  }
  return static_cast<float>(std::max(0.0, excess / tried));
}

}  // namespace fovea::matching
