// A dynamics of your own: the relativistic kinetic term K = -sqrt(1 - v'^2).
//
// Setting dK/dv' equal to the force f = -dE/dv gives v' = f / sqrt(1 + f^2). That is all fovea
// needs.
//
//     mpirun -n 2 build/examples/kinetic_term

#include <cmath>
#include <cstdio>

#include "fovea/core/comm.hpp"
#include "fovea/energy/relax.hpp"

namespace {

/// Two neurons that excite each other, of which the first is driven: E = -v0 v1 - v0 + sum phi.
fovea::Quadratic pair_of_neurons(MPI_Comm comm) {
  fovea::Polynomial terms{.domain = fovea::Domain::continuous, .variables = 2};
  if (fovea::rank_of(comm) == 0) {
    terms.add_product(0, 1, -1);
    terms.linear.push_back({0, -1});
  }
  return fovea::assemble(comm, std::move(terms));
}

void compare_dynamics(MPI_Comm comm) {
  const fovea::Kinetic relativistic{fovea::Coordinate::output, [](double force, double /*gain*/) {
                                      return force / std::sqrt(1 + force * force);
                                    }};

  const fovea::Quadratic problem = pair_of_neurons(comm);
  fovea::Run run(comm);
  const double ours = fovea::relax(problem, {.kinetic = relativistic}, run).energy;
  const double hopfields = fovea::relax(problem, {}, run).energy;
  if (fovea::rank_of(comm) == 0) std::printf("relativistic %.6f, Hopfield %.6f\n", ours, hopfields);
}

}  // namespace

int main(int argc, char** argv) {
  fovea::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  compare_dynamics(PETSC_COMM_WORLD);
  fovea::check(PetscFinalize());
}
