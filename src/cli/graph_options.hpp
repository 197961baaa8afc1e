#pragma once

// How graphs and tables are read, for every command that takes one.

#include <string>

#include "cli/options.hpp"
#include "fovea/io/graph_file.hpp"
#include "fovea/run/run.hpp"

namespace fovea::cli {

/// --format and all of `add_edge_options`, under the heading "Reading".
void add_graph_options(Options& options, GraphReadOptions& reading);

/// Direction, repeats, the columns, the header, the separator and the decimal mark.
void add_edge_options(Options& options, GraphReadOptions& reading);

void add_decimal(Options& options, DecimalMark& decimal);

/// Collective. Refuses a file of edges or terms that is too large to be read into memory.
void require_room_for_file(MPI_Comm comm, const std::string& path);

/// Collective. Reads a graph in the phase "read", and says what was found. A file that cannot fit
/// in memory is refused before it is read.
[[nodiscard]] NamedGraph load_graph(Run& run, const std::string& path,
                                    const GraphReadOptions& reading);

}  // namespace fovea::cli
