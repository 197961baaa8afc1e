// An attention policy of your own: the window is every neuron that is not at rest.
//
//     mpirun -n 2 build/examples/own_attention

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "fovea/core/comm.hpp"
#include "fovea/energy/relax.hpp"

namespace {

class AllRestless final : public fovea::Attention {
 public:
  explicit AllRestless(MPI_Comm comm) : comm_(comm) {}

  fovea::Window choose(fovea::Benefits& benefits) override {
    const auto restless = benefits.restless();
    fovea::Window window{{restless.begin(), restless.end()}};
    std::ranges::sort(window.units);
    window.size = fovea::all_sum(comm_, std::ssize(window.units));
    return window;
  }

 private:
  MPI_Comm comm_;
};

/// A chain of neurons that excite each other, of which the first is driven.
fovea::Quadratic chain(MPI_Comm comm, fovea::Node length) {
  fovea::Polynomial terms{.domain = fovea::Domain::continuous, .variables = length};
  if (fovea::rank_of(comm) == 0) {
    for (fovea::Node i = 1; i < length; ++i) terms.add_product(i - 1, i, -0.4);
    terms.linear.push_back({0, -1});
  }
  return fovea::assemble(comm, std::move(terms));
}

bool compare_policies(MPI_Comm comm) {
  const fovea::Quadratic problem = chain(comm, 10'000);
  fovea::Run run(comm);
  const auto policy = [comm] { return std::make_unique<AllRestless>(comm); };
  const double ours = fovea::relax(problem, {.policy = policy}, run).energy;
  const double jumping = fovea::relax(problem, {}, run).energy;
  if (fovea::rank_of(comm) == 0) std::printf("restless %.6f, jumping %.6f\n", ours, jumping);
  return std::abs(ours - jumping) < 1e-9;
}

}  // namespace

int main(int argc, char** argv) {
  fovea::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  const bool agree = compare_policies(PETSC_COMM_WORLD);
  fovea::check(PetscFinalize());
  return agree ? 0 : 1;
}
