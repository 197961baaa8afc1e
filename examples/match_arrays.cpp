// Matches two graphs that are given as arrays, and prints the whole matching on one rank.
//
//     mpirun -n 2 build/examples/match_arrays

#include <iostream>

#include "fovea/core/comm.hpp"
#include "fovea/core/session.hpp"
#include "fovea/io/graph_arrays.hpp"
#include "fovea/matching/gather.hpp"

namespace {

/// A tree with branches of one, two and three edges, which has no symmetry.
fovea::Graph tree(const std::vector<int>& sources, const std::vector<int>& targets) {
  fovea::GraphArrays arrays{.nodes = 7};
  if (fovea::rank_of(MPI_COMM_WORLD) == 0) {  // Any rank may pass any of the edges.
    arrays.sources = std::span(sources);
    arrays.targets = std::span(targets);
  }
  return fovea::make_graph(MPI_COMM_WORLD, arrays).graph;
}

}  // namespace

int main() {
  const fovea::Session session;
  const fovea::Graph a = tree({0, 0, 2, 0, 4, 5}, {1, 2, 3, 4, 5, 6});
  const fovea::Graph b = tree({6, 6, 4, 6, 2, 1}, {5, 4, 3, 2, 1, 0});
  fovea::Run run(MPI_COMM_WORLD);
  const auto result = fovea::matching::gather_result(a, fovea::matching::match(a, b, {}, {}, run));
  if (fovea::rank_of(MPI_COMM_WORLD) == 0) {
    for (int node = 0; node < a.nodes(); ++node)
      std::cout << node << ' ' << result.partners[node] << '\n';
  }
  return result.partners == std::vector<fovea::Node>{6, 5, 4, 3, 2, 1, 0} ? 0 : 1;
}
