// The tables of matching many graphs, in which graphs and groups count from 1. All that is here is
// collective.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "fovea/io/graph_file.hpp"
#include "fovea/matching/groups.hpp"

namespace fovea::matching {

/// Reads a table with the columns `group`, `graph` and `node`; a group may have any name. A node in
/// two groups, or a group with two nodes of one graph, is an InputError that gives the line. So is
/// a name that its graph lacks, unless `skips_unknown`.
[[nodiscard]] Groups read_groups(const std::string& path, std::span<const NamedGraph> graphs,
                                 bool skips_unknown, std::vector<std::string>& notes);

/// Writes `group,graph,node,confidence`, a row for every node, by group.
void write_groups(const std::string& path, std::span<const NamedGraph> graphs,
                  const GroupResult& result);

/// Writes an edge list between the groups: `source,target,weight`, and `type` if all graphs have
/// types. It holds the edges that a third of the graphs with both ends have. A weight is the mean
/// over the graphs that have the edge, or without weights their number.
void write_consensus(const std::string& path, std::span<const Graph* const> graphs,
                     const GroupResult& result);

/// Puts the groups' sizes and confidences into the run's report and summary.
void summarise_groups(const GroupResult& result, Run& run);

}  // namespace fovea::matching
