#include "fovea/dynamics/stepper.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "fovea/core/comm.hpp"
#include "petsc_option.hpp"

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

struct DecayWithJacobian final : BasicMotion<double> {
  std::vector<double> u = std::vector<double>(rank_of(MPI_COMM_WORLD) == 1 ? 0 : 3, 1.0);
  int jacobians = 0;
  std::span<double> state() override { return u; }
  void rate(double /*time*/, std::span<double> out) override {
    for (std::size_t k = 0; k < u.size(); ++k) out[k] = -u[k];
  }
  std::optional<Jacobian> jacobian(double /*time*/) override {
    ++jacobians;
    Jacobian rows;
    const std::int64_t first = sum_before(MPI_COMM_WORLD, std::ssize(u));
    for (std::int64_t k = 0; k < std::ssize(u); ++k) {
      rows.add(first + k, -1);
      rows.end_row();
    }
    return rows;
  }
};

TEST(Stepper, StockTypesFollowAWindowThatChangesSize) {
  for (const char* type : {"rk", "cn", "bdf", "rosw"}) {
    const PetscOption option("-ts_type", type);
    Stepper stepper(MPI_COMM_WORLD);
    for (const int size : {3, 0, 8, 8}) {
      Decay decay;
      decay.u.resize(decay.u.size() + size, 1.0F);
      stepper.advance(decay, 0.1, 10);
      EXPECT_NEAR(decay.u.back(), std::exp(-1.0), 3e-3) << type;
    }
  }
}

TEST(Stepper, AnImplicitTypeUsesTheJacobianAndTheGivenStep) {
  const PetscOption type("-ts_type", "beuler");
  const PetscOption step("-ts_dt", "9");
  DecayWithJacobian decay;
  Stepper(MPI_COMM_WORLD).advance(decay, 0.1, 2);
  EXPECT_GT(decay.jacobians, 1);
  for (const double u : decay.u) EXPECT_NEAR(u, 0.01, 1e-9);
}

}  // namespace
}  // namespace fovea
