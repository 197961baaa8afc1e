#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/shared_array.hpp"
#include "fovea/matching/knowledge.hpp"
#include "matching/classes.hpp"
#include "matching/graph/links.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {
namespace fitted {
class AttributeTable;
class Clue;
}  // namespace fitted

/// What priors, attributes, texts and the types of a node's links say of any pair, on any rank. Ids
/// are global.
class Clues {
 public:
  /// Collective. The links must outlive it.
  Clues(const Machine& machine, const Links& a, const Links& b, const Knowledge& knowledge);
  ~Clues();

  /// Whether nothing counts at present.
  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool has_priors() const { return has_priors_; }
  /// Whether some clue is a likeness of unknown worth: a prior, a vector or a text.
  [[nodiscard]] bool has_likenesses() const { return likenesses_ > 0; }
  [[nodiscard]] bool heeds_types() const { return types_ != nullptr; }

  /// Those that the user gave, the likenesses first.
  [[nodiscard]] std::vector<fitted::Clue*> given() const;
  [[nodiscard]] std::vector<fitted::Clue*> all() const;
  /// Null if there are none.
  [[nodiscard]] fitted::AttributeTable* attributes() const { return attributes_; }

  /// The rule that every stage keeps: partners are of one class.
  [[nodiscard]] const Classes& classes() const { return classes_; }
  [[nodiscard]] bool allows(Node row, Node column) const { return classes_.allows(row, column); }

  /// A log-likelihood ratio; `forbidden` for a pair that is not allowed.
  [[nodiscard]] float operator()(Node row, Node column) const;
  [[nodiscard]] float without_types(Node row, Node column) const;
  /// A few columns that the row has reason to consider.
  [[nodiscard]] std::vector<Node> favoured(Node row) const;

  /// Gives a problem its bonus, which lasts as long as these clues do.
  /// @param rows, columns The global ids of the problem's nodes, ascending.
  void add_to(LocalProblem& problem, std::vector<Node> rows, std::vector<Node> columns) const;

  /// Of all that were given, each by its share.
  void set_worth(float worth);
  /// @param types Null if they say nothing.
  void set_types(std::unique_ptr<fitted::Clue> types);

 private:
  Classes classes_;
  std::vector<std::unique_ptr<fitted::Clue>> given_;
  std::unique_ptr<fitted::Clue> types_;
  std::size_t likenesses_ = 0;
  fitted::AttributeTable* attributes_ = nullptr;
  bool has_priors_ = false;
};

}  // namespace fovea::matching
