#pragma once

#include <span>
#include <vector>

#include "matching/graph/links.hpp"

namespace fovea::matching {

/// The neighbours that each two hubs of a whole graph share, of those that have few hubs. A row
/// that hangs on hubs alone finds its candidates here, and not by a search of their long lists.
class HubPairs {
 public:
  static constexpr Node least_degree = 256;

  HubPairs() = default;
  explicit HubPairs(const Links& graph);

  [[nodiscard]] std::span<const Node> shared_by(Node hub, Node other) const;

 private:
  std::vector<std::uint64_t> keys_;  // ascending
  std::vector<Node> neighbours_;
};

}  // namespace fovea::matching
