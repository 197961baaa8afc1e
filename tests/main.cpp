#include <gtest/gtest.h>

#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  fovea::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const int failed = fovea::all_max(PETSC_COMM_WORLD, RUN_ALL_TESTS());
  fovea::check(PetscFinalize());
  return failed;
}
