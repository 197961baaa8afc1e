#include "fovea/core/graph_matrix.hpp"

#include <algorithm>

#include "fovea/core/petsc_vector.hpp"

namespace fovea {
namespace {

PetscErrorCode multiply_rows(Mat shell, Vec x, Vec product) {
  return guarded([&] {
    const GraphMatrix* matrix = nullptr;
    check(MatShellGetContext(shell, static_cast<void*>(&matrix)));
    LargeVector<double> local(matrix->local_size());
    std::ranges::copy(ReadView(x), local.begin());
    matrix->ghosts().all().refresh(std::span(local));
    const WriteView out(product);
    for (Node row = 0; row < matrix->rows().owned(); ++row) {
      out[row] = matrix->sum_row(row, [&](Node column, double w) { return w * local[column]; });
    }
  });
}

}  // namespace

GraphMatrix::GraphMatrix(MPI_Comm comm, const Partition& rows,
                         std::span<const std::int64_t> offsets, std::span<const Node> neighbours,
                         std::span<const double> weights)
    : rows_(rows),
      ghosts_(comm, rows, neighbours),
      offsets_(offsets),
      columns_(neighbours),
      weights_(weights) {
  if (rows.ranks() == 1) return;
  renumbered_.resize(neighbours.size());
  std::ranges::transform(neighbours, renumbered_.begin(),
                         [this](Node id) { return ghosts_.local_index(id); });
  columns_ = renumbered_;
}

Matrix GraphMatrix::as_petsc() const {
  Mat raw = nullptr;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): PETSc hands the context back untouched
  void* context = const_cast<GraphMatrix*>(this);
  const PetscInt owned = rows_.owned();
  check(MatCreateShell(comm(), owned, owned, rows_.total(), rows_.total(), context, &raw));
  Matrix shell(raw);
  check(MatShellSetOperation(raw, MATOP_MULT, reinterpret_cast<void (*)()>(multiply_rows)));
  return shell;
}

}  // namespace fovea
