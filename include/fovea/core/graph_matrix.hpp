#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "fovea/core/compact_matrix.hpp"
#include "fovea/core/ghosts.hpp"
#include "fovea/core/graph.hpp"

namespace fovea {

/// Compact rows as a distributed matrix. Unlike those of AIJ, its products add up each row in
/// global order, so they do not depend on the rank count. It borrows the rows that it is given.
class GraphMatrix final : private CompactRows {
 public:
  /// Collective. @param weights Beside `neighbours`; empty if all are 1.
  GraphMatrix(MPI_Comm comm, const Partition& rows, std::span<const std::int64_t> offsets,
              std::span<const Node> neighbours, std::span<const double> weights = {});
  explicit GraphMatrix(const Graph& graph)
      : GraphMatrix(graph.comm, graph.rows, graph.offsets, graph.neighbours, graph.weights) {}
  explicit GraphMatrix(Graph&&) = delete;
  GraphMatrix(const GraphMatrix&) = delete;
  GraphMatrix& operator=(const GraphMatrix&) = delete;
  ~GraphMatrix() override;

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

  /// out[k] = scale (A x + b)[window[k]], where `x` holds the owned values, then fresh ghosts.
  /// This is the product of `as_petsc` for a window: it is logged as MatMultAdd, and `-mat_type`
  /// acts on it.
  void multiply_add(std::span<const Node> window, std::span<const double> x,
                    std::span<const double> b, double scale, std::span<double> out) const;

  /// A block of vectors X that every rank can read whole, in whatever form its holder keeps it.
  struct Block {
    int width;
    std::function<void(std::span<const Node> rows, std::span<float> sum)> add_rows;
  };
  /// Adds an owned row of a product to `sum`.
  using ProductRow = std::function<void(Node row, std::span<float> sum)>;
  /// Lets `store` take the rows of A X, which is thus never held in full precision. All weights
  /// must be 1. It is logged as MatMatMultNum, and `-mat_type` acts on it. Collective.
  void multiply_block(const Block& x, const std::function<void(const ProductRow&)>& store) const;

  /// A reference to the PETSc matrix of these rows, which must outlive it. Collective.
  [[nodiscard]] Matrix as_petsc() const;

 private:
  class StockWindow;

  [[nodiscard]] Shape shape() const override;
  void append_row(PetscInt row, std::vector<PetscInt>& columns,
                  std::vector<double>& values) const override;
  void multiply(std::span<const double> x, std::span<double> y) const override;

  Partition rows_;
  Ghosts ghosts_;
  LargeVector<Node> renumbered_;  ///< Not needed on a lone rank, whose ids are local already.
  std::span<const std::int64_t> offsets_;
  std::span<const Node> neighbours_;
  std::span<const Node> columns_;
  std::span<const double> weights_;
  bool is_stock_;
  mutable Matrix whole_;
  mutable std::unique_ptr<StockWindow> window_;  ///< The last one, if `is_stock_`.
};

}  // namespace fovea
