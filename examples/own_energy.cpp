// An energy of your own: a chain of pendulums, of which the first is twisted by a torque.
//
//     E = sum over links (1 - cos(v_i - v_j)) - torque * v_0 + sum v_i^2 / 2
//
// The last sum is the barrier of linear neurons. Only the pendulums near the first ever become
// real.
//
//     mpirun -n 2 build/examples/own_energy -ts_type bdf

#include <cmath>
#include <cstdio>

#include "fovea/core/comm.hpp"
#include "fovea/energy/relax.hpp"

namespace {

using fovea::Node;

struct Pendulums {
  Node first = 0;  ///< This rank's.
  double torque = 2;

  static double pair(double a, double b, double link) { return link * (1 - std::cos(a - b)); }
  static double pair_slope(double a, double b, double link) { return link * std::sin(a - b); }
  [[nodiscard]] double site(Node row, double v) const { return site_slope(row, v) * v; }
  [[nodiscard]] double site_slope(Node row, double /*v*/) const {
    return first + row == 0 ? -torque : 0;
  }
};

void twist_chain(MPI_Comm comm, Node length) {
  fovea::EdgeList links;
  for (Node i = 1 + fovea::rank_of(comm); i < length; i += fovea::size_of(comm)) {
    links.edges.push_back({i - 1, i});
  }
  const fovea::Layout layout{.block = fovea::block_for(length)};
  const fovea::Graph chain =
      assemble_graph(comm, length, std::move(links), {.block = layout.block});
  const fovea::SumOfTerms energy(chain, Pendulums{chain.rows.first()});

  fovea::Run run(comm);
  const fovea::Relaxed rest =
      relax(energy, layout, {}, {.neuron = fovea::Neuron(fovea::NeuronKind::linear)}, run);
  if (chain.rows.owns(0))
    std::printf("first angle %.6f, energy %.6f\n", rest.values[0], rest.energy);
}

}  // namespace

int main(int argc, char** argv) {
  fovea::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  twist_chain(PETSC_COMM_WORLD, 100'000);
  fovea::check(PetscFinalize());
}
