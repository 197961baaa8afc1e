#pragma once

// fovea's own PETSc matrix type, `compact`. It copies no entries, but multiplies with the kernels
// of whoever holds the rows. `-mat_type` puts one of PETSc's types in its place.

#include <petscmat.h>

#include <cstdint>
#include <span>
#include <vector>

#include "fovea/core/petsc.hpp"

namespace fovea {

using Matrix = Handle<Mat, MatDestroy>;

/// This rank's rows of a sparse matrix A.
class CompactRows {
 public:
  struct Shape {
    MPI_Comm comm = MPI_COMM_SELF;
    PetscInt rows = 0;
    PetscInt columns = 0;  ///< This rank's part of a vector that A multiplies.
    std::int64_t entries = 0;
  };

  virtual ~CompactRows() = default;
  [[nodiscard]] virtual Shape shape() const = 0;
  /// Appends a row's entries, with global columns in any order. Those in one place add up.
  virtual void append_row(PetscInt row, std::vector<PetscInt>& columns,
                          std::vector<double>& values) const = 0;
  /// y = A x, on this rank's parts of both. Collective.
  virtual void multiply(std::span<const double> x, std::span<double> y) const = 0;
  /// y = A' x, likewise. Throws unless it is overridden.
  virtual void multiply_transposed(std::span<const double> x, std::span<double> y) const;
};

/// Whether `-mat_type` asks for one of PETSc's types. Throws InputError if that cannot serve.
[[nodiscard]] bool wants_stock_matrices();

/// The matrix of `rows`, which must outlive it. It supplies MatMult and MatMultTranspose, and logs
/// their flops. Collective.
[[nodiscard]] Matrix make_matrix(const CompactRows& rows);

/// Tells a matrix that the values of its rows have changed, but not their places. Collective.
void update_values(Mat matrix, const CompactRows& rows);

}  // namespace fovea
