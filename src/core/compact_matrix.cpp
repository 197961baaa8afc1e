#include "fovea/core/compact_matrix.hpp"

#include <fmt/core.h>
#include <petsc/private/matimpl.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string>

#include "core/petsc_vector.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

constexpr const char* compact_type = "compact";

template <void (CompactRows::*product)(std::span<const double>, std::span<double>) const>
PetscErrorCode multiply_compact(Mat matrix, Vec x, Vec y) {
  return guarded([&] {
    const auto& rows = *static_cast<const CompactRows*>(matrix->data);
    (rows.*product)(ReadView(x), WriteView(y));
    check(PetscLogFlops(2 * static_cast<double>(rows.shape().entries)));
  });
}

PetscErrorCode create_compact(Mat matrix) {
  matrix->ops->mult = multiply_compact<&CompactRows::multiply>;
  matrix->ops->multtranspose = multiply_compact<&CompactRows::multiply_transposed>;
  matrix->preallocated = PETSC_TRUE;
  matrix->assembled = PETSC_TRUE;
  return guarded([&] {
    check(PetscLayoutSetUp(matrix->rmap));
    check(PetscLayoutSetUp(matrix->cmap));
    check(PetscObjectChangeTypeName(reinterpret_cast<PetscObject>(matrix), compact_type));
  });
}

std::optional<std::string> stock_matrix_type() {
  std::array<char, PETSC_MAX_OPTION_NAME> name{};
  PetscBool given = PETSC_FALSE;
  check(PetscOptionsGetString(nullptr, nullptr, "-mat_type", name.data(), name.size(), &given));
  const std::string type = name.data();
  return given == PETSC_TRUE && type != compact_type ? std::optional(type) : std::nullopt;
}

Matrix matrix_of_type(const CompactRows::Shape& shape, const char* type) {
  Mat raw = nullptr;
  check(MatCreate(shape.comm, &raw));
  Matrix matrix(raw);
  check(MatSetSizes(raw, shape.rows, shape.columns, PETSC_DETERMINE, PETSC_DETERMINE));
  check(MatSetType(raw, type));
  return matrix;
}

/// Calls `visit(row, columns, values)` for each of this rank's rows.
template <class Visit>
void for_each_compact_row(const CompactRows& rows, Visit visit) {
  std::vector<PetscInt> columns;
  std::vector<double> values;
  for (PetscInt row = 0, count = rows.shape().rows; row < count; ++row) {
    columns.clear();
    values.clear();
    rows.append_row(row, columns, values);
    visit(row, columns, values);
  }
}

Matrix copy_as_aij(const CompactRows& rows) {
  const CompactRows::Shape shape = rows.shape();
  const std::int64_t first = sum_before(shape.comm, shape.columns);
  const PetscInt foreign = all_sum(shape.comm, shape.columns) - shape.columns;
  std::vector<PetscInt> near;
  std::vector<PetscInt> far;
  for_each_compact_row(rows, [&](PetscInt /*row*/, const auto& columns, const auto& /*values*/) {
    const auto own = std::ranges::count_if(columns, [&](PetscInt column) {
      return column >= first && column < first + shape.columns;
    });
    near.push_back(std::min<PetscInt>(own, shape.columns));
    far.push_back(std::min<PetscInt>(std::ssize(columns) - own, foreign));
  });
  Matrix matrix = matrix_of_type(shape, MATAIJ);
  check(MatSeqAIJSetPreallocation(matrix.get(), 0, near.data()));
  check(MatMPIAIJSetPreallocation(matrix.get(), 0, near.data(), 0, far.data()));
  update_values(matrix.get(), rows);
  return matrix;
}

}  // namespace

void CompactRows::multiply_transposed(std::span<const double> /*x*/,
                                      std::span<double> /*y*/) const {
  throw std::logic_error("these rows have no transposed product");
}

bool wants_stock_matrices() {
  const auto type = stock_matrix_type();
  // The others hold one triangle, every entry, or no entries at all.
  const auto serves = [](const std::string& name) {
    return name.starts_with(MATAIJ) || name == MATBAIJ || name == MATSELL;
  };
  if (type && !serves(*type)) {
    throw InputError(fmt::format(
        "-mat_type {} cannot hold the couplings; use compact, aij, baij or sell", *type));
  }
  return type.has_value();
}

Matrix make_matrix(const CompactRows& rows) {
  if (wants_stock_matrices()) {
    Mat raw = copy_as_aij(rows).release();
    const PetscErrorCode code =
        MatConvert(raw, stock_matrix_type().value_or(MATAIJ).c_str(), MAT_INPLACE_MATRIX, &raw);
    Matrix matrix(raw);
    check(code);
    return matrix;
  }
  check(MatRegister(compact_type, create_compact));
  Matrix matrix = matrix_of_type(rows.shape(), compact_type);
  matrix->data = const_cast<CompactRows*>(&rows);
  return matrix;
}

void update_values(Mat matrix, const CompactRows& rows) {
  if (matrix->data == &rows) {
    check(PetscObjectStateIncrease(reinterpret_cast<PetscObject>(matrix)));
    return;
  }
  PetscInt first = 0;
  check(MatGetOwnershipRange(matrix, &first, nullptr));
  check(MatZeroEntries(matrix));
  for_each_compact_row(rows, [&](PetscInt row, const auto& columns, const auto& values) {
    row += first;
    check(MatSetValues(matrix, 1, &row, std::ssize(columns), columns.data(), values.data(),
                       ADD_VALUES));
  });
  check(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
  check(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
}

}  // namespace fovea
