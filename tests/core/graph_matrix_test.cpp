#include "fovea/core/graph_matrix.hpp"

#include <gtest/gtest.h>

#include "core/petsc_vector.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/graph_assembly.hpp"
#include "petsc_option.hpp"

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

/// The product of a row with the vector of all ids.
double circulant_product(Node id) {
  const Node behind = (id + circulant_size - circulant_reach) % circulant_size;
  return id * ((id + circulant_reach) % circulant_size) + behind * behind;
}

double flops_so_far() {
  PetscLogDouble flops = 0;
  check(PetscGetFlops(&flops));
  return flops;
}

TEST(GraphMatrix, MultipliesABlockAsThePetscTypeThatIsAskedFor) {
  const Graph graph = circulant();
  for (const std::string wanted : {"compact", "aij", "baij", "sell"}) {
    const PetscOption option("-mat_type", wanted.c_str());
    std::size_t most_rows_read = 0;
    const auto add_ids_and_ones = [&](std::span<const Node> rows, std::span<float> sum) {
      most_rows_read = std::max(most_rows_read, rows.size());
      sum[0] += std::reduce(rows.begin(), rows.end());
      sum[1] += rows.size();
    };
    const GraphMatrix adjacency(graph.comm, graph.rows, graph.offsets, graph.neighbours);
    adjacency.multiply_block({2, add_ids_and_ones}, [&](const GraphMatrix::ProductRow& add_row) {
      for (Node row = 0; row < graph.rows.owned(); ++row) {
        const Node id = graph.rows.first() + row + circulant_size;
        std::array<float, 2> sum{};
        add_row(row, sum);
        EXPECT_EQ(sum[0], (id + circulant_reach) % circulant_size +
                              (id - circulant_reach) % circulant_size);
        EXPECT_EQ(sum[1], 2);
      }
    });
    // PETSc's types take a copy of the block, row by row.
    EXPECT_LE(most_rows_read, wanted == "compact" ? 2 : 1);
  }
}

TEST(GraphMatrix, MultipliesAsThePetscTypeThatIsAskedFor) {
  const Graph graph = circulant();
  const Vector x = make_vector(graph.comm, graph.rows.owned());
  const Vector product = make_vector(graph.comm, graph.rows.owned());
  {
    const WriteView ids(x.get());
    std::iota(ids.begin(), ids.end(), graph.rows.first());
  }
  for (const char* wanted : {"compact", "aij", "baij", "sell"}) {
    const PetscOption option("-mat_type", wanted);
    const GraphMatrix rows(graph);
    const Matrix matrix = rows.as_petsc();
    MatType type = nullptr;
    check(MatGetType(matrix.get(), &type));
    EXPECT_TRUE(std::string_view(type).ends_with(wanted)) << type;
    const double before = flops_so_far();
    check(MatMult(matrix.get(), x.get(), product.get()));
    EXPECT_GE(flops_so_far() - before, 3 * graph.rows.owned());
    Node id = graph.rows.first();
    for (const double sum : ReadView(product.get())) EXPECT_EQ(sum, circulant_product(id++));
  }
  const PetscOption option("-mat_type", "sbaij");
  EXPECT_THROW(GraphMatrix{graph}, InputError);
}

TEST(GraphMatrix, MultipliesForAWindow) {
  const Graph graph = circulant();
  for (const char* type : {"compact", "aij"}) {
    const PetscOption option("-mat_type", type);
    const GraphMatrix matrix(graph);
    std::vector<double> ids(matrix.local_size());
    std::iota(ids.begin(), ids.begin() + graph.rows.owned(), graph.rows.first());
    matrix.ghosts().all().refresh(std::span(ids));
    for (const Node stride : {2, 3}) {
      std::vector<Node> window;
      for (Node row = 1; row < graph.rows.owned(); row += stride) window.push_back(row);
      std::vector<double> out(window.size());
      matrix.multiply_add(window, ids, ids, -2, out);
      for (std::size_t k = 0; k < window.size(); ++k) {
        const Node id = graph.rows.first() + window[k];
        EXPECT_EQ(out[k], -2 * (circulant_product(id) + id));
      }
    }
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
