#include "fovea/core/graph.hpp"

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

template <class T>
LargeVector<T> joined(MPI_Comm comm, const LargeVector<T>& mine) {
  const auto all = all_gather(comm, mine);
  return {all.begin(), all.end()};
}

/// Joins the ranks' arrays of starts, each of which counts from 0.
LargeVector<std::int64_t> joined_offsets(MPI_Comm comm, const LargeVector<std::int64_t>& mine) {
  std::vector<Node> sizes(mine.size() - 1);
  for (std::size_t k = 0; k < sizes.size(); ++k)
    sizes[k] = static_cast<Node>(mine[k + 1] - mine[k]);
  LargeVector<std::int64_t> offsets{0};
  for (const Node size : all_gather(comm, sizes)) offsets.push_back(offsets.back() + size);
  return offsets;
}

}  // namespace

Graph replicate(const Graph& graph) {
  MPI_Comm comm = graph.comm;
  Graph whole{.rows = Partition::even(MPI_COMM_SELF, graph.nodes()),
              .directed = graph.directed,
              .weighted = graph.weighted,
              .offsets = joined_offsets(comm, graph.offsets),
              .neighbours = joined(comm, graph.neighbours),
              .weights = joined(comm, graph.weights)};
  if (graph.typed()) {
    whole.types = {graph.types.names, joined_offsets(comm, graph.types.offsets),
                   joined(comm, graph.types.types), joined(comm, graph.types.weights)};
  }
  return whole;
}

}  // namespace fovea
