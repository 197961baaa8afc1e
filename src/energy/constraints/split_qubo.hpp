#pragma once

#include <span>
#include <vector>

#include "energy/constraints/penalty.hpp"

namespace fovea::constraints {

/// A QUBO as an objective plus penalties, which add up to it but for a constant. Slack bits are
/// left out, and taken to be at their best.
class SplitQubo {
 public:
  struct Membership {
    int penalty = 0;
    double weight = 1;
  };
  /// Of a variable's couplings in the objective.
  struct Bounds {
    double lowest = 0;
    double highest = 0;
    bool within_penalties = false;  ///< Whether any joins it to a member of one of its penalties.
  };

  SplitQubo(const Qubo& qubo, std::vector<Penalty> penalties);

  [[nodiscard]] Node size() const { return static_cast<Node>(linear_.size()); }
  [[nodiscard]] const std::vector<Penalty>& penalties() const { return penalties_; }
  /// All but the slack bits.
  [[nodiscard]] std::span<const Node> variables() const { return variables_; }
  [[nodiscard]] std::span<const double> linear() const { return linear_; }
  [[nodiscard]] std::span<const Node> neighbours(Node row) const {
    return std::span(columns_).subspan(offsets_[row], offsets_[row + 1] - offsets_[row]);
  }
  [[nodiscard]] const double* couplings(Node row) const { return values_.data() + offsets_[row]; }
  [[nodiscard]] double coupling(Node row, Node column) const;
  [[nodiscard]] const Bounds& bounds(Node row) const { return bounds_[row]; }

  /// A variable's memberships are numbered from `first_membership` on.
  [[nodiscard]] int first_membership(Node variable) const { return first_membership_[variable]; }
  [[nodiscard]] std::span<const Membership> memberships(Node variable) const {
    return {memberships_.data() + first_membership_[variable],
            memberships_.data() + first_membership_[variable + 1]};
  }
  /// For a variable that is in two penalties, the one that is not `penalty`; else -1.
  [[nodiscard]] int crossing(Node variable, int penalty) const {
    const auto both = memberships(variable);
    return both.size() == 2 ? both[0].penalty + both[1].penalty - penalty : -1;
  }
  /// A variable that is in just these two penalties, or `no_node`. One of them may be -1, for the
  /// slack bit of a group.
  [[nodiscard]] Node cell(int row, int column) const;

  /// Sets the slack bits to their best values.
  void fill_slack(Bits& x) const;

 private:
  void list_memberships();
  void subtract_penalties(const Graph& graph);

  std::vector<Penalty> penalties_;
  std::vector<double> linear_;
  std::vector<bool> is_slack_;
  std::vector<Node> variables_;
  std::vector<std::int64_t> offsets_{0};
  LargeVector<Node> columns_;
  LargeVector<double> values_;
  std::vector<Bounds> bounds_;
  std::vector<int> first_membership_;
  std::vector<Membership> memberships_;
  std::vector<std::vector<std::pair<int, Node>>> cells_;  ///< Of each penalty, by the crossing one.
};

/// Groups that pick one, and cross like the rows and columns of a square.
struct Permutation {
  std::vector<int> rows;
  std::vector<int> columns;
};

[[nodiscard]] std::vector<Permutation> permutations_in(const SplitQubo& problem);

}  // namespace fovea::constraints
