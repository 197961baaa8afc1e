#pragma once

#include "fovea/core/petsc.hpp"

namespace fovea {

/// Sets one of PETSc's options for as long as it lives.
class PetscOption {
 public:
  PetscOption(const char* name, const char* value) : name_(name) {
    check(PetscOptionsSetValue(nullptr, name, value));
  }
  ~PetscOption() { static_cast<void>(PetscOptionsClearValue(nullptr, name_)); }
  PetscOption(const PetscOption&) = delete;
  PetscOption& operator=(const PetscOption&) = delete;

 private:
  const char* name_;
};

}  // namespace fovea
