#include "fovea/core/graph_matrix.hpp"

#include <petsc/private/matimpl.h>

#include <algorithm>

#include "core/petsc_vector.hpp"
#include "fovea/core/petsc_event.hpp"

namespace fovea {

/// A copy of some rows, with local columns, in a sequential matrix of one of PETSc's types.
class GraphMatrix::StockWindow final : private CompactRows {
 public:
  StockWindow(const GraphMatrix& whole, std::span<const Node> rows)
      : whole_(whole), rows_(rows.begin(), rows.end()), matrix_(make_matrix(*this)) {}

  [[nodiscard]] std::span<const Node> rows() const { return rows_; }

  void multiply(std::span<const double> x, std::span<double> y) const override {
    const auto borrowed = [](const double* values, PetscInt size) {
      Vec raw = nullptr;
      check(VecCreateSeqWithArray(PETSC_COMM_SELF, 1, size, values, &raw));
      return Vector(raw);
    };
    check(MatMult(matrix_.get(), borrowed(x.data(), shape().columns).get(),
                  borrowed(y.data(), shape().rows).get()));
  }

 private:
  [[nodiscard]] Shape shape() const override {
    return {PETSC_COMM_SELF, static_cast<PetscInt>(rows_.size()),
            static_cast<PetscInt>(whole_.local_size())};
  }
  void append_row(PetscInt row, std::vector<PetscInt>& columns,
                  std::vector<double>& values) const override {
    for (auto k = whole_.offsets_[rows_[row]]; k < whole_.offsets_[rows_[row] + 1]; ++k) {
      columns.push_back(whole_.columns_[k]);
      values.push_back(whole_.weight(k));
    }
  }

  const GraphMatrix& whole_;
  std::vector<Node> rows_;
  Matrix matrix_;
};

GraphMatrix::GraphMatrix(MPI_Comm comm, const Partition& rows,
                         std::span<const std::int64_t> offsets, std::span<const Node> neighbours,
                         std::span<const double> weights)
    : rows_(rows),
      ghosts_(comm, rows, neighbours),
      offsets_(offsets),
      neighbours_(neighbours),
      columns_(neighbours),
      weights_(weights),
      is_stock_(wants_stock_matrices()) {
  check(MatInitializePackage());  // for its events
  if (rows.ranks() == 1) return;
  renumbered_.resize(neighbours.size());
  std::ranges::transform(neighbours, renumbered_.begin(),
                         [this](Node id) { return ghosts_.local_index(id); });
  columns_ = renumbered_;
}

GraphMatrix::~GraphMatrix() = default;

void GraphMatrix::multiply_add(std::span<const Node> window, std::span<const double> x,
                               std::span<const double> b, double scale,
                               std::span<double> out) const {
  if (window.empty()) return;
  if (is_stock_) {
    if (!window_ || !std::ranges::equal(window_->rows(), window)) {
      window_ = std::make_unique<StockWindow>(*this, window);
    }
    window_->multiply(x, out);
    for (std::size_t k = 0; k < window.size(); ++k) out[k] = scale * (out[k] + b[window[k]]);
    return;
  }
  const LogEvent::Timer timer(MAT_MultAdd, 0);
  std::int64_t entries = 0;
  for (std::size_t k = 0; k < window.size(); ++k) {
    const Node row = window[k];
    out[k] = scale * (sum_row(row, [x](Node column, double w) { return w * x[column]; }) + b[row]);
    entries += offsets_[row + 1] - offsets_[row];
  }
  check(PetscLogFlops(2 * static_cast<double>(entries + std::ssize(window))));
}

void GraphMatrix::multiply_block(const Block& x,
                                 const std::function<void(const ProductRow&)>& store) const {
  if (!is_stock_) {
    const LogEvent::Timer timer(MAT_MatMultNumeric,
                                2.0 * x.width * static_cast<double>(columns_.size()));
    return store([&](Node row, std::span<float> sum) {
      x.add_rows(neighbours_.subspan(offsets_[row], offsets_[row + 1] - offsets_[row]), sum);
    });
  }
  const std::size_t owned = rows_.owned();
  std::vector<double> by_column(owned * x.width + 1);
  for (Node row = 0; row < rows_.owned(); ++row) {
    std::vector<float> entries(x.width);
    x.add_rows(std::array{rows_.first() + row}, entries);
    for (int k = 0; k < x.width; ++k) by_column[k * owned + row] = entries[k];
  }
  Mat raw = nullptr;
  check(MatCreateDense(comm(), rows_.owned(), PETSC_DECIDE, rows_.total(), x.width,
                       by_column.data(), &raw));
  const Matrix dense(raw);
  check(MatMatMult(as_petsc().get(), dense.get(), MAT_INITIAL_MATRIX, PETSC_DEFAULT, &raw));
  const Matrix product(raw);
  const double* values = nullptr;
  check(MatDenseGetArrayRead(product.get(), &values));
  store([&](Node row, std::span<float> sum) {
    for (int k = 0; k < x.width; ++k) sum[k] += static_cast<float>(values[k * owned + row]);
  });
  check(MatDenseRestoreArrayRead(product.get(), &values));
}

Matrix GraphMatrix::as_petsc() const {
  if (!whole_) whole_ = make_matrix(*this);
  check(PetscObjectReference(reinterpret_cast<PetscObject>(whole_.get())));
  return Matrix(whole_.get());
}

CompactRows::Shape GraphMatrix::shape() const {
  return {comm(), rows_.owned(), rows_.owned(), std::ssize(columns_)};
}

void GraphMatrix::append_row(PetscInt row, std::vector<PetscInt>& columns,
                             std::vector<double>& values) const {
  for (auto k = offsets_[row]; k < offsets_[row + 1]; ++k) {
    columns.push_back(neighbours_[k]);
    values.push_back(weight(k));
  }
}

void GraphMatrix::multiply(std::span<const double> x, std::span<double> y) const {
  LargeVector<double> local;
  if (rows_.ranks() > 1) {
    local.resize(local_size());
    std::ranges::copy(x, local.begin());
    ghosts_.all().refresh(std::span(local));
    x = local;
  }
  for (Node row = 0; row < rows_.owned(); ++row) {
    y[row] = sum_row(row, [x](Node column, double w) { return w * x[column]; });
  }
}

}  // namespace fovea
