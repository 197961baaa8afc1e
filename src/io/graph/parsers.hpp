#pragma once

// One function for each format. None communicates. Those that take slices run on every rank
// for a large file; the others are run by one rank.

#include "io/graph/listing.hpp"

namespace fovea {

using Parser = void(TextSource& source, const GraphReadOptions& options, GraphListing& listing);

Parser parse_edge_list;  ///< Also CSV, SNAP, KONECT, triples and matrices as tables.
Parser parse_gset;
Parser parse_matrix_market;
Parser parse_metis;
Parser parse_dimacs;
Parser parse_leda;
Parser parse_neighbour_lists;  ///< SIF and adjacency lists.
Parser parse_lgl;
Parser parse_pajek;
Parser parse_xml;  ///< GraphML, GEXF and XGMML.
Parser parse_gml;
Parser parse_petsc_binary;

/// Deepest nesting of GML lists and of XML elements.
inline constexpr int deepest_nesting = 200;

/// Whether the opening lines add up as a METIS graph, or as `n m` over `u v w` lines.
[[nodiscard]] bool fits_metis(const TextSource& source);
[[nodiscard]] bool fits_gset(const TextSource& source);

/// Fails for DOT, JSON and the like.
void refuse_foreign_format(const TextSource& source);

[[nodiscard]] bool is_petsc_binary(std::string_view opening);

/// Collective. Turns each slice's row numbers into those of the file.
void join_metis_slices(MPI_Comm comm, const std::string& path, GraphListing& listing);

/// Collective. Gives each slice's entries their rows, and drops the zeros.
void join_petsc_slices(MPI_Comm comm, const std::string& path, GraphListing& listing);

}  // namespace fovea
