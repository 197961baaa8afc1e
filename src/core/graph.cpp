#include "fovea/core/graph.hpp"

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

template <class T>
LargeVector<T> joined(MPI_Comm comm, const LargeVector<T>& mine) {
  const auto all = all_gather(comm, mine);
  return {all.begin(), all.end()};
}

}  // namespace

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

}  // namespace fovea
