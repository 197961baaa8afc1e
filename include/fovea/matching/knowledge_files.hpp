#pragma once

// All of these are collective. Readers add warnings of what they skipped or assumed to `notes`.
// Rows for nodes that a graph lacks are skipped, unless that is all of them.

#include <string>
#include <utility>
#include <vector>

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/knowledge.hpp"

namespace fovea::matching {

/// Reads a table with the columns `a`, `b` and `score`, or BLAST's tabular output. A column such as
/// `evalue` or `distance`, in which smaller is better, is turned into scores.
/// @param columns If given, those three, by name or by number from 1.
[[nodiscard]] std::vector<Prior> read_priors(const std::string& path, const NamedGraph& a,
                                             const NamedGraph& b, DecimalMark decimal,
                                             std::vector<std::string>& notes,
                                             const std::vector<std::string>& columns = {});

/// Reads two tables with a row for each node, and pairs their other columns by name. A column with
/// text holds categories if a value comes twice on average, and else free text.
/// @param same Columns of categories that together make a node's class.
[[nodiscard]] std::pair<Attributes, Attributes> read_attributes(
    const std::string& path_a, const std::string& path_b, const NamedGraph& a, const NamedGraph& b,
    DecimalMark decimal, std::vector<std::string>& notes,
    const std::vector<std::string>& same = {});

/// Adds the nodes' own names as a column of text, called "node".
void add_names(const NamedGraph& a, const NamedGraph& b, Attributes& of_a, Attributes& of_b);

}  // namespace fovea::matching
