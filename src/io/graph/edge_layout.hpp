#pragma once

#include "fovea/io/graph_file.hpp"
#include "io/odd_rows.hpp"

namespace fovea {

/// Where an edge list keeps what.
struct EdgeLayout {
  Heading heading;
  EndColumns ends;
  bool numbered = false;  ///< Most edges join two numbers.
  std::optional<std::size_t> weight;
  std::optional<std::size_t> type;
  bool has_attributes = false;  ///< Lines end in one of networkx's dictionaries.
  std::size_t most_columns = SIZE_MAX;
  std::size_t first_row = 0;  ///< Of data, in the opening.
  std::vector<std::string> notes;
};

[[nodiscard]] EdgeLayout find_edge_layout(const std::string& path, const Opening& opening,
                                          const GraphReadOptions& options);

/// Picks the weights' column, once `layout` knows the ends and the first row.
/// @param header Empty if there is none.
void choose_weight_column(const std::string& path, const Opening& opening, const Cells& header,
                          const std::string& wanted, EdgeLayout& layout);

}  // namespace fovea
