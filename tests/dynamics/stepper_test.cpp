#include "fovea/dynamics/stepper.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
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

TEST(Stepper, ImplicitTypesAreStableFarPastTheExplicitLimit) {
  const PetscOption fixed("-ts_adapt_type", "none");
  for (const char* type : {"beuler", "bdf", "rosw", "arkimex"}) {
    const PetscOption option("-ts_type", type);
    DecayWithJacobian decay;
    Stepper(MPI_COMM_WORLD).advance(decay, 100, 6);
    for (const double u : decay.u) EXPECT_NEAR(u, 0, 1e-4) << type;
  }
}

TEST(Stepper, LimitsCountOverAllCalls) {
  const PetscOption limit("-ts_max_steps", "5");
  for (const char* type : {"fused", "euler"}) {
    const PetscOption option("-ts_type", type);
    Stepper stepper(MPI_COMM_WORLD, StepLimits::obeyed);
    Decay decay;
    EXPECT_EQ(stepper.advance(decay, 0.5, 3), 1.5);
    EXPECT_FALSE(stepper.is_at_limit());
    EXPECT_EQ(stepper.advance(decay, 0.5, 3, 1.5), 2.5);
    EXPECT_TRUE(stepper.is_at_limit());
    EXPECT_EQ(decay.u.back(), 1.0F / 32);
  }
}

TEST(Stepper, ATighterToleranceGivesASmallerError) {
  const PetscOption type("-ts_type", "rk");
  const auto error_at = [](const char* tolerance) {
    const PetscOption absolute("-ts_atol", tolerance);
    const PetscOption relative("-ts_rtol", tolerance);
    DecayWithJacobian decay;
    Stepper(MPI_COMM_WORLD).advance(decay, 2, 1);
    return all_max(MPI_COMM_WORLD, decay.u.empty() ? 0 : std::abs(decay.u[0] - std::exp(-2.0)));
  };
  EXPECT_GT(error_at("1e-2"), 1e-4);
  EXPECT_LT(error_at("1e-9"), 1e-7);
}

TEST(Stepper, AnOptionThatCannotActIsRefusedByName) {
  for (const auto& [name, value] : {std::pair{"-ts_max_steps", "5"},
                                    {"-ts_rtol", "1e-3"},
                                    {"-ts_adapt_type", "basic"},
                                    {"-ts_init_time", "1"},
                                    {"-ts_type", "pseudo"},
                                    {"-ts_dt", "-1"}}) {
    const PetscOption option(name, value);
    EXPECT_THAT([] { Stepper::check_options(MPI_COMM_WORLD); },
                testing::ThrowsMessage<InputError>(testing::HasSubstr(name)));
  }
}

}  // namespace
}  // namespace fovea
