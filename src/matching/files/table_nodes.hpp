#pragma once

// Finding the nodes that the rows of a table name. Both functions are collective.

#include <span>

#include "fovea/io/graph_file.hpp"

namespace fovea::matching {

/// Adds a note on the rows for which `is_unknown` holds. If that is all rows, it is an InputError.
/// @param hint What to add to that error.
void note_unknown_rows(MPI_Comm comm, const Table& table, const std::vector<bool>& is_unknown,
                       std::vector<std::string>& notes, std::string_view hint = "");

enum class UnknownNodes { refuse, skip };

/// The nodes of A and B in the first two columns of each row. Both are `no_node` if the row is
/// skipped, or if one of its cells is empty.
[[nodiscard]] std::vector<Edge> find_pairs(const Table& table, const NamedGraph& a,
                                           const NamedGraph& b, UnknownNodes unknown,
                                           std::vector<std::string>& notes);

}  // namespace fovea::matching
