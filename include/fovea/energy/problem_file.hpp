#pragma once

#include <mpi.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fovea/dynamics/neuron.hpp"
#include "fovea/energy/quadratic.hpp"
#include "fovea/energy/variable_names.hpp"
#include "fovea/io/graph_file.hpp"

namespace fovea {

enum class ProblemKind { maxcut, qubo, ising, hopfield, image };

/// Every kind with the name that `--as` takes.
[[nodiscard]] std::vector<std::pair<std::string, ProblemKind>> problem_kind_names();

enum class ProblemFormat {
  gset,    ///< `n m`, then terms that count once.
  biqmac,  ///< The same lines, as one triangle of a symmetric matrix.
  qbsolv,
  coo,
  orlib,
  matrix,  ///< Matrix Market or PETSc binary.
  graph,   ///< Any other file that `read_graph` takes.
  image,
};

struct ProblemReadOptions {
  std::optional<ProblemKind> kind{};      ///< If unset, the file must say.
  std::optional<ProblemFormat> format{};  ///< If unset, the content decides.
  int instance = 1;                       ///< Of an OR-Library file.
  std::optional<bool> maximize{};         ///< If unset, as the format or the kind has it.
  std::string bias{};                     ///< A table `node,value` of linear terms.
  GraphReadOptions graph{};
};

/// `options` with the kind and the format of the file settled. Collective; throws InputError,
/// naming the option that decides, if the file leaves them open or contradicts them.
[[nodiscard]] ProblemReadOptions identify_problem(MPI_Comm comm, const std::string& path,
                                                  ProblemReadOptions options);

struct ProblemFile {
  Polynomial polynomial;  ///< For max-cut, the weight of the cut.
  VariableNames names;
  std::vector<std::string> notes;     ///< What was read, and the formula used.
  std::vector<std::string> warnings;  ///< What was merged, skipped or assumed.
};

/// Reads any kind but an image. Collective. @param options From `identify_problem`.
[[nodiscard]] ProblemFile read_problem(MPI_Comm comm, const std::string& path,
                                       const ProblemReadOptions& options);

/// Reads a state of `problem` from a table `node,value`, as this rank's share of it. Of several
/// solutions it takes the first. Collective.
[[nodiscard]] std::vector<VariableValue> read_state(MPI_Comm comm, const std::string& path,
                                                    const ProblemFile& problem,
                                                    const Neuron& neuron,
                                                    DecimalMark decimal = DecimalMark::automatic);

}  // namespace fovea
