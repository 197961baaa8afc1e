#pragma once

// Both readers are collective, and add what they skipped or assumed to `notes`.

#include <string>
#include <utility>
#include <vector>

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/knowledge.hpp"

namespace fovea::matching {

/// Reads a table with the columns `a`, `b` and `score`. An unknown name is an InputError.
[[nodiscard]] std::vector<Prior> read_priors(const std::string& path, const NamedGraph& a,
                                             const NamedGraph& b, DecimalMark decimal,
                                             std::vector<std::string>& notes);

/// Reads two tables whose first column names a node, and pairs their other columns by name. A
/// column holds categories unless all of its cells are numbers. Nodes that the graph lacks are
/// skipped, since an edge list cannot show a node without edges.
[[nodiscard]] std::pair<Attributes, Attributes> read_attributes(
    const std::string& path_a, const std::string& path_b, const NamedGraph& a, const NamedGraph& b,
    DecimalMark decimal, std::vector<std::string>& notes);

}  // namespace fovea::matching
