#include "fovea/core/graph_matrix.hpp"

#include <gtest/gtest.h>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/core/petsc_vector.hpp"

namespace fovea {
namespace {

constexpr Node circulant_size = 70;
constexpr Node circulant_reach = 23;

/// Each node is joined to the one `circulant_reach` further round, with its own id as the weight.
Graph circulant() {
  EdgeList list;
  for (Node id = rank_of(MPI_COMM_WORLD); id < circulant_size; id += size_of(MPI_COMM_WORLD)) {
    list.edges.push_back({id, (id + circulant_reach) % circulant_size});
    list.weights.push_back(id);
  }
  return assemble_graph(MPI_COMM_WORLD, circulant_size, std::move(list));
}

TEST(GraphMatrix, MultipliesAsAPetscMatrix) {
  const Graph graph = circulant();
  const GraphMatrix matrix(graph);
  const Vector x = make_vector(graph.comm, graph.rows.owned());
  const Vector product = make_vector(graph.comm, graph.rows.owned());
  {
    const WriteView ids(x.get());
    std::iota(ids.begin(), ids.end(), graph.rows.first());
  }
  check(MatMult(matrix.as_petsc().get(), x.get(), product.get()));
  Node id = graph.rows.first();
  for (const double sum : ReadView(product.get())) {
    const Node behind = (id + circulant_size - circulant_reach) % circulant_size;
    EXPECT_EQ(sum, id * ((id + circulant_reach) % circulant_size) + behind * behind);
    ++id;
  }
}

TEST(Ghosts, ARouteCarriesOnlyItsRows) {
  const Graph graph = circulant();
  const GraphMatrix matrix(graph);
  const Ghosts& ghosts = matrix.ghosts();
  std::vector<Node> local(matrix.local_size(), no_node);
  std::vector<Node> even;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    local[row] = ghosts.global_id(row);
    if (local[row] % 2 == 0) even.push_back(row);
  }
  ghosts.route(even).refresh(std::span(local));
  for (const Node id : ghosts.ids()) {
    EXPECT_EQ(local[ghosts.local_index(id)], id % 2 == 0 ? id : no_node);
  }
}

}  // namespace
}  // namespace fovea
