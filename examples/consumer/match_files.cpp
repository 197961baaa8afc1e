// Matches two graph files through the library, and prints the matches as CSV.
//
//     mpirun -n 2 build/match_files a.edges b.edges

#include <iostream>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "fovea/core/petsc.hpp"
#include "fovea/io/graph_file.hpp"
#include "fovea/matching/match.hpp"
#include "fovea/matching/matches_file.hpp"

namespace {

void match_files(const std::vector<std::string>& paths) {
  if (paths.size() != 2) throw fovea::InputError("usage: match_files A B");
  fovea::Run run(PETSC_COMM_WORLD);
  // Different salts spare `match` a renumbered copy of the second graph.
  const fovea::NamedGraph a = fovea::read_graph(run.comm(), paths[0], {.salt = 1});
  const fovea::NamedGraph b = fovea::read_graph(run.comm(), paths[1], {.salt = 2});
  const auto result = fovea::matching::match(a.graph, b.graph, {}, {}, run);
  fovea::matching::write_matches("-", a, b, result, false);
}

}  // namespace

int main(int argc, char** argv) {
  fovea::check(PetscInitialize(&argc, &argv, nullptr, nullptr));
  int status = 0;
  try {
    match_files({argv + 1, argv + argc});
  } catch (const fovea::InputError& error) {  // Thrown on all ranks.
    if (fovea::rank_of(PETSC_COMM_WORLD) == 0) std::cerr << error.what() << '\n';
    status = 2;
  }
  fovea::check(PetscFinalize());
  return status;
}
