#pragma once

#include <string_view>
#include <vector>

#include "io/graph/listing.hpp"

namespace fovea {

/// The nodes of GML and GraphML, which have an id for edges to use and perhaps a label. Edges may
/// come first, so ids are numbered as they are met and checked at the end.
class NodeIds {
 public:
  explicit NodeIds(GraphListing& listing) : listing_(listing) {}

  void add_node(std::string_view id, std::string_view label, std::int64_t line);

  /// Sets the ends of the listing's last edge, by the time of `finish`.
  void set_ends(std::string_view from, std::string_view to);

  /// Numbers the nodes in the order of their declarations, and names them.
  void finish(const TextSource& source);

 private:
  void number_waiting_ends();

  GraphListing& listing_;
  NameTable table_{0};
  StringList ids_;
  StringList labels_;
  LineIndex node_lines_;
  StringList waiting_ends_;  ///< Of the last edges, two for each.
};

}  // namespace fovea
