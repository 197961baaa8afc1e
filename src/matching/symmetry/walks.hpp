#pragma once

#include <tuple>

#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// A component's nodes, in an order that its copies nearly always share.
struct Walk {
  std::vector<Node> nodes;
  std::vector<std::uint64_t> looks;  ///< Beside `nodes`; equal for those that a symmetry exchanges.
  std::int64_t links = 0;
  std::uint64_t form = 0;  ///< Equal only if pairing the nodes in order keeps every link.

  [[nodiscard]] auto rank() const { return std::tuple(nodes.size(), links, form); }
};

/// Through each component that has none of the `pinned` nodes, by falling rank. One that is most
/// of a large graph is left out too.
[[nodiscard]] std::vector<Walk> walk_components(const Links& graph, std::span<const Node> pinned);

}  // namespace fovea::matching
