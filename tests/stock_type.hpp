#pragma once

#include <gtest/gtest.h>

#include "fovea/core/comm.hpp"
#include "petsc_option.hpp"
#include "run/phases.hpp"

namespace fovea {

/// Sets -ts_type or -mat_type for as long as it lives, and fails the test unless PETSc's log shows
/// that such an object did work: only stock steppers evaluate a function, and only stock matrices
/// are assembled. Collective.
class StockType {
 public:
  StockType(const char* name, const char* type) : option_(name, type), name_(name), type_(type) {}
  StockType(const StockType&) = delete;
  StockType& operator=(const StockType&) = delete;

  ~StockType() {
    const char* event = name_ == "-ts_type" ? "TSFunctionEval" : "MatAssemblyEnd";
    bool acted = false;
    for (const Phases::Entry& phase : since_.entries()) acted |= phase.events.contains(event);
    EXPECT_TRUE(any_rank(MPI_COMM_WORLD, acted)) << name_ << " " << type_ << " was ignored";
  }

 private:
  PetscOption option_;
  std::string name_;
  std::string type_;
  Phases since_{0};
};

}  // namespace fovea
