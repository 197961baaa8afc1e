#pragma once

#include "fovea/matching/groups.hpp"

namespace fovea::matching {

/// Gives each group the attributes of one of its members. Every rank holds all graphs' attributes.
class GroupAttributes {
 public:
  /// Collective. @param owned For each graph, or empty. It must outlive this.
  GroupAttributes(std::span<const Graph* const> graphs, std::span<const Attributes> owned);

  /// Sets the attributes for matching one graph to the groups of the others.
  /// @param ids For each group, its node in their consensus, whose rows are `rows`.
  void describe(std::size_t graph, const Groups& groups, const Groups& seeds,
                std::span<const Node> ids, const Partition& rows, Knowledge& knowledge) const;

 private:
  std::span<const Attributes> owned_;
  std::vector<Attributes> whole_;
};

}  // namespace fovea::matching
