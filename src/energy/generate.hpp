#pragma once

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <string>

#include "fovea/attention/grid.hpp"
#include "fovea/energy/problem_file.hpp"
#include "fovea/run/memory.hpp"

namespace fovea {

enum class EnergyModel {
  lattice,  ///< Each cell is coupled to the next along every axis.
  random,   ///< Distinct pairs, drawn at random.
};

enum class CouplingLaw {
  sign,      ///< -1 or 1
  unit,      ///< 1
  gaussian,  ///< Standard normal.
};

struct EnergyRecipe {
  ProblemKind kind = ProblemKind::maxcut;
  EnergyModel model = EnergyModel::lattice;
  Point sides{100, 100, 1};  ///< Their product is the number of variables.
  bool open = false;         ///< A lattice does not wrap around.
  double degree = 6;         ///< The mean, of a random instance.
  CouplingLaw couplings = CouplingLaw::sign;
  double scale = 1;  ///< Multiplies the couplings.
  /// Linear terms follow the couplings' law, times this. If unset, 0 for max-cut and 1 otherwise.
  std::optional<double> fields{};
  std::uint64_t seed = 1;
};

/// Writes max-cut as Gset, QUBO as qbsolv, Ising as COO, and a Hopfield matrix as Matrix Market.
/// The file does not depend on the rank count. Collective.
void write_energy(MPI_Comm comm, const std::string& path, const EnergyRecipe& recipe);

/// Writes the linear terms of a Hopfield energy as a table for `--bias`. Collective.
void write_energy_bias(MPI_Comm comm, const std::string& path, const EnergyRecipe& recipe);

/// What `write_energy` takes.
[[nodiscard]] MemoryNeed memory_to_write(const EnergyRecipe& recipe);

}  // namespace fovea
