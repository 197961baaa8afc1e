#pragma once

#include "fovea/core/graph_assembly.hpp"

namespace fovea {

/// An entry of a row before repeats and mirrors are merged: twice the neighbour, plus one if the
/// edge was listed from the neighbour's end.
using Listed = std::uint32_t;

/// A graph whose `neighbours` hold one Listed for each listing, sorted in each row by that value
/// and then by the weight's bits. Collective.
[[nodiscard]] Graph listed_rows(MPI_Comm comm, Node nodes, const EdgeList& list,
                                const AssemblyOptions& options);

}  // namespace fovea
