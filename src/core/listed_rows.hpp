#pragma once

#include "fovea/core/graph_assembly.hpp"

namespace fovea {

/// An entry of a row before repeats and mirrors are merged: twice the neighbour, plus one if the
/// edge was listed from the neighbour's end.
using Listed = std::uint32_t;

/// A graph whose `neighbours` hold one Listed for each listing, with its type beside it in
/// `types.types`. Rows are sorted by neighbour, type, direction and the weight's bits. Collective.
[[nodiscard]] Graph listed_rows(MPI_Comm comm, Node nodes, const EdgeList& list,
                                const AssemblyOptions& options);

}  // namespace fovea
