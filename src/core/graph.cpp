#include "fovea/core/graph.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/core/random.hpp"

namespace fovea {
namespace {

template <class T>
LargeVector<T> joined(MPI_Comm comm, const LargeVector<T>& mine) {
  const auto all = all_gather(comm, mine);
  return {all.begin(), all.end()};
}

}  // namespace

std::int64_t count_edges(const Graph& graph) {
  const std::int64_t entries = all_sum(graph.comm, graph.offsets.back());
  if (graph.directed) return entries;
  std::int64_t loops = 0;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    loops += std::ranges::count(graph.neighbours_of(row), graph.rows.first() + row);
  }
  return (entries + all_sum(graph.comm, loops)) / 2;
}

Graph replicate(const Graph& graph) {
  Graph whole{.rows = Partition::even(MPI_COMM_SELF, graph.nodes()),
              .directed = graph.directed,
              .weighted = graph.weighted};
  std::vector<Node> degrees(graph.rows.owned());
  for (Node row = 0; row < graph.rows.owned(); ++row) degrees[row] = graph.degree(row);
  for (const Node degree : all_gather(graph.comm, degrees)) {
    whole.offsets.push_back(whole.offsets.back() + degree);
  }
  whole.neighbours = joined(graph.comm, graph.neighbours);
  whole.weights = joined(graph.comm, graph.weights);
  return whole;
}

std::uint64_t fingerprint(const Graph& graph) {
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
