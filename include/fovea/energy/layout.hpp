#pragma once

#include <mpi.h>

#include <optional>
#include <span>

#include "fovea/attention/grid.hpp"
#include "fovea/core/graph_assembly.hpp"

namespace fovea {

/// How a problem's variables are numbered as neurons. It follows the problem, never the ranks.
struct Layout {
  Node block = 1;              ///< Ranks own whole blocks of this many neurons; a power of two.
  std::optional<Grid> grid{};  ///< Without one, variable i is neuron i.

  [[nodiscard]] Node neuron_of(Node variable) const {
    return grid ? grid->id_of_cell(variable) : variable;
  }
};

/// The largest block that attention jumps by.
inline constexpr Node attention_block = 256;

/// A block size that leaves a problem of this many neurons enough blocks to choose from.
[[nodiscard]] Node block_for(Node neurons);

/// The sides of a grid, open or periodic, on which every edge joins two cells that touch, if the
/// variables count the cells row by row. Collective.
[[nodiscard]] std::optional<Point> find_grid(MPI_Comm comm, Node variables,
                                             std::span<const Edge> edges);

/// Values of neurons, partitioned as `neurons`, as those of the variables in an even partition.
/// Collective.
[[nodiscard]] LargeVector<double> in_variable_order(MPI_Comm comm, const Layout& layout,
                                                    const Partition& neurons,
                                                    std::span<const double> values);

}  // namespace fovea
