#pragma once

#include <array>

#include "fovea/core/petsc.hpp"

namespace fovea {

/// Overrides one of PETSc's options for as long as it lives.
class ScopedOption {
 public:
  /// @param value Null hides the option.
  ScopedOption(const char* name, const char* value) : name_(name) {
    check(PetscOptionsGetString(nullptr, nullptr, name, before_.data(), before_.size(), &was_set_));
    check(set(value));
  }
  ScopedOption(const ScopedOption&) = delete;
  ScopedOption& operator=(const ScopedOption&) = delete;
  ~ScopedOption() { static_cast<void>(set(was_set_ == PETSC_TRUE ? before_.data() : nullptr)); }

 private:
  PetscErrorCode set(const char* value) const {
    return value == nullptr ? PetscOptionsClearValue(nullptr, name_)
                            : PetscOptionsSetValue(nullptr, name_, value);
  }

  const char* name_;
  std::array<char, PETSC_MAX_OPTION_NAME> before_{};
  PetscBool was_set_ = PETSC_FALSE;
};

}  // namespace fovea
