#pragma once

#include <optional>

#include "fovea/core/graph.hpp"
#include "matching/classes.hpp"
#include "matching/clues/attribute_table.hpp"
#include "matching/clues/prior_table.hpp"
#include "matching/local_problem.hpp"

namespace fovea::matching {

/// What priors and attributes say of any pair, on any rank. Ids are global.
class Clues {
 public:
  /// Collective.
  Clues(const Machine& machine, const Graph& a, const Graph& b, const Knowledge& knowledge);

  [[nodiscard]] bool empty() const { return !priors_ && !attributes_ && classes_.empty(); }
  [[nodiscard]] bool has_priors() const { return priors_.has_value(); }
  /// Null if there are none.
  [[nodiscard]] const AttributeTable* attributes() const {
    return attributes_ ? &*attributes_ : nullptr;
  }

  /// The rule that every stage keeps: partners are of one class.
  [[nodiscard]] bool allows(Node row, Node column) const { return classes_.allows(row, column); }

  /// A log-likelihood ratio; `forbidden` for a pair that is not allowed.
  [[nodiscard]] float operator()(Node row, Node column) const {
    if (!allows(row, column)) return forbidden;
    return (priors_ ? (*priors_)(row, column) : 0) +
           (attributes_ ? (*attributes_)(row, column) : 0);
  }
  /// A few columns that the row has reason to consider.
  [[nodiscard]] std::vector<Node> favoured(Node row) const;

  /// Gives a problem its bonus, which lasts as long as these clues do.
  /// @param rows, columns The global ids of the problem's nodes, ascending.
  void add_to(LocalProblem& problem, std::vector<Node> rows, std::vector<Node> columns) const;

  /// Learns from a first matching how often true pairs have the same attributes. Collective.
  /// @param trusted The columns of the rows from `first` on that are fairly sure, or `no_node`.
  void calibrate(MPI_Comm comm, Node first, std::span<const Node> trusted);

 private:
  Classes classes_;
  std::optional<PriorTable> priors_;
  std::optional<AttributeTable> attributes_;
};

}  // namespace fovea::matching
