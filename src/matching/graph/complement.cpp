#include "matching/graph/complement.hpp"

#include "fovea/core/comm.hpp"

namespace fovea::matching {

bool is_nearly_complete(const Graph& graph) {
  const std::int64_t nodes = graph.nodes();
  return !graph.weighted && 2 * all_sum(graph.comm, graph.offsets.back()) > nodes * nodes;
}

Graph complement(const Graph& graph) {
  Graph gaps{.comm = graph.comm, .rows = graph.rows, .directed = graph.directed};
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    const auto linked = graph.neighbours_of(row);
    auto next = linked.begin();
    for (Node other = 0; other < graph.nodes(); ++other) {
      const bool is_linked = next != linked.end() && *next == other;
      if (is_linked) ++next;
      if (is_linked == (other == graph.rows.first() + row)) gaps.neighbours.push_back(other);
    }
    gaps.offsets.push_back(std::ssize(gaps.neighbours));
  }
  return gaps;
}

}  // namespace fovea::matching
