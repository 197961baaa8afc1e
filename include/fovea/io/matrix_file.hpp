#pragma once

#include <mpi.h>

#include <cstdint>
#include <string>
#include <vector>

#include "fovea/io/graph_file.hpp"

namespace fovea {

struct MatrixEntry {
  Node row;  ///< From 0, like the column.
  Node column;
  double value;
};

/// One rank's share of a matrix, in no order. A stored triangle has been mirrored and zeros are
/// left out. An entry may occur several times, also on several ranks: the values add up.
struct MatrixFile {
  GraphFormat format = GraphFormat::automatic;
  Node rows = 0;
  Node columns = 0;
  bool symmetric = false;  ///< The file says so.
  std::vector<MatrixEntry> entries;
  /// The vector that follows a PETSc matrix, if any. Earlier ranks hold earlier parts.
  std::vector<double> vector;
};

/// Collective; an InputError is thrown on all ranks. Reads Matrix Market or PETSc binary.
[[nodiscard]] MatrixFile read_matrix(MPI_Comm comm, const std::string& path,
                                     std::int64_t slice_threshold = smallest_sliced_file);

}  // namespace fovea
