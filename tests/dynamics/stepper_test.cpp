#include "fovea/dynamics/stepper.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/petsc.hpp"

namespace fovea {
namespace {

struct Decay final : Motion {
  std::vector<float> u = std::vector<float>(1 + rank_of(MPI_COMM_WORLD), 1.0F);
  std::span<float> state() override { return u; }
  void rate(double /*time*/, std::span<float> out) override {
    for (std::size_t k = 0; k < u.size(); ++k) out[k] = -u[k];
  }
};

TEST(Stepper, TheFusedTypeTakesEulerSteps) {
  Decay decay;
  Stepper(MPI_COMM_WORLD).advance(decay, 0.5, 3);
  EXPECT_EQ(decay.u.back(), 0.125F);
}

TEST(Stepper, AStockTypeFollowsAWindowThatChangesSize) {
  check(PetscOptionsSetValue(nullptr, "-ts_type", "rk"));
  Stepper stepper(MPI_COMM_WORLD);
  for (const int size : {3, 0, 8, 8}) {
    Decay decay;
    decay.u.resize(decay.u.size() + size, 1.0F);
    stepper.advance(decay, 0.1, 10);
    EXPECT_NEAR(decay.u.back(), std::exp(-1.0), 1e-3);
  }
  check(PetscOptionsClearValue(nullptr, "-ts_type"));
}

}  // namespace
}  // namespace fovea
