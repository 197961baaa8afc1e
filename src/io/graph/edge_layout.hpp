#pragma once

#include "io/graph/listing.hpp"
#include "io/opening.hpp"

namespace fovea {

/// Where an edge list keeps what. A column is chosen by an option, else by its name, else by its
/// position if there is no other reading. The size of a value decides nothing.
struct EdgeLayout {
  Header header;
  EndColumns ends;
  std::optional<std::size_t> weight;
  std::optional<std::size_t> type;
  std::size_t width = 2;
  bool has_attributes = false;  ///< Lines end in one of networkx's dictionaries.
};

[[nodiscard]] EdgeLayout find_edge_layout(const Opening& opening, const GraphReadOptions& options);

/// Reads an adjacency matrix, with or without labels. False, with nothing read, if it is none.
bool parse_matrix_table(TextSource& source, const Opening& opening, const GraphReadOptions& options,
                        GraphListing& listing);

}  // namespace fovea
