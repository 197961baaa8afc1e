#include "matching/graph/column_graph.hpp"

#include <algorithm>

#include "core/random.hpp"
#include "matching/grow/column_table.hpp"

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
  if (side.has_marks) marks = shared_marks_.emplace(machine, side.marks).values();
  profiles = shared_profiles_.emplace(machine, own).values();
}

bool is_dust(const ColumnGraph& graph) {
  constexpr int samples = 200;
  constexpr int small_component = 1000;
  Random random(keyed_bits(graph.size()));
  ColumnTable seen;
  int in_large = 0;
  for (int sample = 0; sample < samples; ++sample) {
    std::vector<Node> reached{random.below(graph.size())};
    seen.start(small_component);
    seen.insert(reached.front(), 0);
    for (std::size_t next = 0; next < reached.size(); ++next) {
      for (const Node other : graph[reached[next]]) {
        const auto count = static_cast<int>(reached.size());
        if (count == small_component) break;
        if (seen.insert(other, count) == count) reached.push_back(other);
      }
    }
    in_large += reached.size() == small_component ? 1 : 0;
  }
  return in_large < samples / 10;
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
