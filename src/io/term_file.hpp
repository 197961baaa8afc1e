#pragma once

// Text files that list the terms of an energy, one `i j weight` a line.

#include <mpi.h>

#include <cstdint>
#include <optional>
#include <string>

#include "fovea/core/graph_assembly.hpp"
#include "fovea/io/text_source.hpp"

namespace fovea {

enum class TermFormat {
  gset,    ///< `n m`, then m terms from 1. Biq Mac's files look the same.
  qbsolv,  ///< `p qubo ...`, then terms from 0, each once and with i <= j.
  coo,     ///< Terms alone, with any labels from 0.
  orlib,   ///< The number of instances, then each as in `gset`.
};

enum class VariableType { unstated, spin, binary };

/// What the opening of a file shows.
struct TermOpening {
  std::optional<TermFormat> format{};
  VariableType type = VariableType::unstated;  ///< From a line `# vartype=...`.
};

/// Consumes nothing. Other edge lists, such as those with names or commas, have no format here.
[[nodiscard]] TermOpening inspect_terms(const TextSource& source);

struct TermFile {
  /// Declared by the file; for `coo`, the largest label and one.
  Node variables = 0;
  int first_label = 0;  ///< What the file calls variable 0.
  int instances = 1;
  EdgeList terms{};   ///< This rank's share, as listed.
  double offset = 0;  ///< From a comment such as `# ObjectiveOffset 10`.
};

/// Collective; an InputError is thrown on all ranks. @param instance From 1.
[[nodiscard]] TermFile read_terms(MPI_Comm comm, const std::string& path, TermFormat format,
                                  int instance = 1,
                                  std::int64_t slice_threshold = smallest_sliced_file);

}  // namespace fovea
