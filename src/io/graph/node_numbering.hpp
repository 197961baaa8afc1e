#pragma once

#include "io/graph/listing.hpp"

namespace fovea {

/// Collective. Puts node ids in place of the listing's own numbers, and uses up its names.
[[nodiscard]] NodeNames number_nodes(MPI_Comm comm, const std::string& path, GraphListing& listing,
                                     bool keep_numbering);

/// Collective. Likewise for the edges' types, which it drops unless there are several.
void number_types(MPI_Comm comm, const std::string& path, GraphListing& listing);

}  // namespace fovea
