#include "fovea/core/petsc.hpp"

#include <fmt/core.h>

#include <string>

#include "core/petsc_vector.hpp"

namespace fovea {
namespace {

std::string describe_petsc_error(PetscErrorCode code) {
  const char* kind = nullptr;
  // PETSc's releases differ on whether this text is const.
  struct {
    char* text = nullptr;
    operator char**() { return &text; }
    operator const char**() { return const_cast<const char**>(&text); }
  } detail;
  static_cast<void>(PetscErrorMessage(code, &kind, detail));
  if (detail.text != nullptr && *detail.text != '\0') return detail.text;
  return kind != nullptr ? kind : "unknown error";
}

std::size_t local_size(Vec vector) {
  PetscInt size = 0;
  check(VecGetLocalSize(vector, &size));
  return size;
}

}  // namespace

PetscFailure::PetscFailure(PetscErrorCode code, const char* file, int line)
    : std::runtime_error(fmt::format("PETSc: {} ({}:{})", describe_petsc_error(code), file, line)),
      code_(code) {}

bool PetscFailure::is_bad_option() const {
  return code_ == PETSC_ERR_ARG_UNKNOWN_TYPE || code_ == PETSC_ERR_FILE_OPEN ||
         code_ == PETSC_ERR_ARG_OUTOFRANGE || code_ == PETSC_ERR_ARG_WRONG;
}

PetscErrorCode current_exception_as_error() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER, "%s", error.what());
  } catch (...) {
    SETERRQ(PETSC_COMM_SELF, PETSC_ERR_USER, "unknown exception");
  }
}

Vector make_vector(MPI_Comm comm, std::size_t owned) {
  Vec raw = nullptr;
  check(VecCreateMPI(comm, static_cast<PetscInt>(owned), PETSC_DETERMINE, &raw));
  return Vector{raw};
}

ReadView::ReadView(Vec vector) : vector_(vector) {
  const double* values = nullptr;
  check(VecGetArrayRead(vector, &values));
  static_cast<span&>(*this) = {values, local_size(vector)};
}

ReadView::~ReadView() {
  const double* values = data();
  static_cast<void>(VecRestoreArrayRead(vector_, &values));
}

WriteView::WriteView(Vec vector) : vector_(vector) {
  double* values = nullptr;
  check(VecGetArray(vector, &values));
  static_cast<span&>(*this) = {values, local_size(vector)};
}

WriteView::~WriteView() {
  double* values = data();
  static_cast<void>(VecRestoreArray(vector_, &values));
}

}  // namespace fovea
