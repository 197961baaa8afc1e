#pragma once

#include <algorithm>
#include <bit>

#include "core/random.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/graph.hpp"

namespace fovea {

/// Edges in the whole graph, each undirected one counted once. Collective.
inline std::int64_t count_edges(const Graph& graph) {
  const std::int64_t entries = all_sum(graph.comm, graph.offsets.back());
  if (graph.directed) return entries;
  std::int64_t loops = 0;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    loops += std::ranges::count(graph.neighbours_of(row), graph.rows.first() + row);
  }
  return (entries + all_sum(graph.comm, loops)) / 2;
}

/// A digest of the graph that does not depend on the rank count. Collective.
inline std::uint64_t fingerprint(const Graph& graph) {
  std::uint64_t sum = 0;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    const std::uint64_t source = keyed_bits(graph.rows.first() + row);
    for (auto entry = graph.offsets[row]; entry < graph.offsets[row + 1]; ++entry) {
      const auto weight = std::bit_cast<std::uint64_t>(graph.weight(entry));
      sum += mix(mix(source + graph.neighbours[entry]) ^ weight);
    }
  }
  return keyed_bits(all_sum(graph.comm, sum), graph.nodes(), graph.directed);
}

}  // namespace fovea
