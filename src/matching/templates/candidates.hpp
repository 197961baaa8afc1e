// Which nodes of the template each node of the large graph can be in an exact fit, as far as its
// surroundings tell.
#pragma once

#include "matching/templates/node_set.hpp"
#include "matching/templates/problem.hpp"

namespace fovea::matching::templates {

class Candidates {
 public:
  /// Collective. Filters by label, degree and the neighbours' labels, and then by arc consistency.
  explicit Candidates(const Problem& problem);

  [[nodiscard]] ConstNodeSet operator[](Node column) const {
    return sets_.values().subspan(column * neighbours.words(), neighbours.words());
  }
  /// The candidates of one node of the template, ascending.
  [[nodiscard]] std::vector<Node> columns_of(Node node) const;

  NodeSets neighbours;               ///< Of each node of the template, without itself.
  std::vector<std::int64_t> counts;  ///< Of each node's candidates.

 private:
  /// Shares the owned columns' sets, and returns the sum of the counts.
  std::int64_t publish(MPI_Comm comm, const NodeSets& owned);

  SharedArray<std::uint64_t> sets_;
};

}  // namespace fovea::matching::templates
