#pragma once

#include <petscsys.h>

#include <memory>
#include <stdexcept>
#include <type_traits>

namespace fovea {

class PetscFailure : public std::runtime_error {
 public:
  PetscFailure(PetscErrorCode code, const char* file, int line);

  /// Whether PETSc refused an unknown name or an impossible value, as a user's option may hold.
  [[nodiscard]] bool is_bad_option() const;

 private:
  PetscErrorCode code_;
};

/// Turns a PETSc error code into an exception that names the caller.
inline void check(PetscErrorCode code, const char* file = __builtin_FILE(),
                  int line = __builtin_LINE()) {
  if (code != 0) throw PetscFailure(code, file, line);
}

template <class T, PetscErrorCode (*destroy)(T*)>
struct Destroy {
  void operator()(T object) const noexcept { static_cast<void>(destroy(&object)); }
};

/// Owns a PETSc object, as in `Handle<TS, TSDestroy>`. It must die before PetscFinalize.
template <class T, PetscErrorCode (*destroy)(T*)>
using Handle = std::unique_ptr<std::remove_pointer_t<T>, Destroy<T, destroy>>;

/// Logs the exception being handled as a PETSc error, and returns its code.
[[nodiscard]] PetscErrorCode current_exception_as_error() noexcept;

/// Runs the body of a PETSc callback, which no exception may leave.
template <class Body>
[[nodiscard]] PetscErrorCode guarded(Body&& body) noexcept {
  try {
    body();
    return static_cast<PetscErrorCode>(0);
  } catch (...) {
    return current_exception_as_error();
  }
}

}  // namespace fovea
