#pragma once

#include <petscmat.h>

#include <cstdint>
#include <span>

#include "fovea/core/ghosts.hpp"
#include "fovea/core/graph.hpp"
#include "fovea/core/petsc.hpp"

namespace fovea {

using Matrix = Handle<Mat, MatDestroy>;

/// Compact rows as a distributed matrix. Unlike those of AIJ, its products add up each row in
/// global order, so they do not depend on the rank count. It borrows the rows that it is given.
class GraphMatrix {
 public:
  /// Collective. @param weights Beside `neighbours`; empty if all are 1.
  GraphMatrix(MPI_Comm comm, const Partition& rows, std::span<const std::int64_t> offsets,
              std::span<const Node> neighbours, std::span<const double> weights = {});
  explicit GraphMatrix(const Graph& graph)
      : GraphMatrix(graph.comm, graph.rows, graph.offsets, graph.neighbours, graph.weights) {}
  explicit GraphMatrix(Graph&&) = delete;
  GraphMatrix(const GraphMatrix&) = delete;
  GraphMatrix& operator=(const GraphMatrix&) = delete;
  ~GraphMatrix() = default;

  [[nodiscard]] MPI_Comm comm() const { return ghosts_.all().comm; }
  [[nodiscard]] const Partition& rows() const { return rows_; }
  [[nodiscard]] const Ghosts& ghosts() const { return ghosts_; }
  /// The length of an array that holds the owned rows and the ghosts.
  [[nodiscard]] std::size_t local_size() const { return rows_.owned() + ghosts_.ids().size(); }

  [[nodiscard]] std::span<const std::int64_t> offsets() const { return offsets_; }
  /// Each entry's column, as a local index.
  [[nodiscard]] std::span<const Node> columns() const { return columns_; }
  [[nodiscard]] std::span<const Node> columns_of(Node row) const {
    return columns_.subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }
  /// Empty if all are 1.
  [[nodiscard]] std::span<const double> weights() const { return weights_; }
  [[nodiscard]] double weight(std::int64_t entry) const {
    return weights_.empty() ? 1.0 : weights_[entry];
  }

  /// The sum of `term(column, weight)` over an owned row.
  template <class Term>
  [[nodiscard]] double sum_row(Node row, Term term) const {
    double sum = 0;
    for (auto k = offsets_[row]; k < offsets_[row + 1]; ++k) sum += term(columns_[k], weight(k));
    return sum;
  }

  /// A PETSc matrix over these rows, which must outlive it. It supplies MatMult. Collective.
  [[nodiscard]] Matrix as_petsc() const;

 private:
  Partition rows_;
  Ghosts ghosts_;
  LargeVector<Node> renumbered_;  ///< Not needed on a lone rank, whose ids are local already.
  std::span<const std::int64_t> offsets_;
  std::span<const Node> columns_;
  std::span<const double> weights_;
};

}  // namespace fovea
