#pragma once

#include "fovea/io/graph_arrays.hpp"
#include "io/graph/listing.hpp"

namespace fovea {

/// What a parser would have made of a file with these edges. Collective.
/// @param origin Stands for the path in messages.
[[nodiscard]] GraphListing list_arrays(MPI_Comm comm, const std::string& origin,
                                       const GraphArrays& arrays, const GraphReadOptions& options);

}  // namespace fovea
