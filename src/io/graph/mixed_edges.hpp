#pragma once

#include <algorithm>
#include <vector>

#include "io/graph/listing.hpp"

namespace fovea {

/// Adds edges to a listing for formats in which each may be directed or not.
class MixedEdges {
 public:
  explicit MixedEdges(GraphListing& listing) : listing_(listing) {}

  void add(std::int64_t from, std::int64_t to, bool directed) {
    listing_.add_numbered(from, to);
    directed_.push_back(directed);
  }

  /// Declares the graph directed if any edge is, and then makes two arcs of each other edge.
  void settle_direction() {
    const bool any = std::find(directed_.begin(), directed_.end(), true) != directed_.end();
    listing_.declared.direction = any ? Stated::directed : Stated::undirected;
    for (std::size_t edge = 0; any && edge < directed_.size(); ++edge) {
      if (!directed_[edge]) listing_.mirror(edge);
    }
  }

 private:
  GraphListing& listing_;
  std::vector<bool> directed_;
};

}  // namespace fovea
