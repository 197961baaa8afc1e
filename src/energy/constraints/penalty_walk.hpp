#pragma once

#include <array>
#include <vector>

#include "core/random.hpp"
#include "energy/constraints/split_qubo.hpp"

namespace fovea::constraints {

/// Variables that flip together.
struct Flips {
  std::array<Node, 4> variables{};
  int count = 0;

  [[nodiscard]] const Node* begin() const { return variables.data(); }
  [[nodiscard]] const Node* end() const { return variables.data() + count; }
};

/// A state of a split QUBO with its local fields, and the moves that step over the penalties.
class PenaltyWalk {
 public:
  /// Starts with every variable at 0.
  explicit PenaltyWalk(const SplitQubo& problem);

  /// Its slack bits are 0.
  [[nodiscard]] const Bits& bits() const { return x_; }
  /// The QUBO's energy with the best slack, but for a constant.
  [[nodiscard]] double energy() const { return objective_ + penalty_; }
  [[nodiscard]] double load(int penalty) const { return loads_[penalty]; }
  /// The slope of the objective.
  [[nodiscard]] double field(Node variable) const { return fields_[variable]; }
  /// Couplings that flips have gone through.
  [[nodiscard]] std::int64_t work() const { return work_; }

  void flip(Node variable);
  void go_to(const Bits& x);

  /// Offers `visit` the flip of a variable and, if that turns it on, two random moves that turn
  /// others off in exchange: one in the same penalty, and a swap between two that cross.
  /// Stops when `visit` returns true.
  template <class Visit>
  void propose(Node on, Random& random, Visit visit) {
    const auto memberships = problem_.memberships(on);
    if (visit(Flips{{on}, 1}) || x_[on] != 0 || memberships.empty()) return;
    const int row = memberships[random.below(memberships.size())].penalty;
    const Node off = any_active(row, random);
    if (off == no_node) return;
    const int column = problem_.crossing(on, row);
    const Node displaced = column < 0 ? no_node : any_active(column, random);
    const bool crowded = displaced != no_node && problem_.penalties()[column].picks_one();
    if (!crowded && visit(Flips{{off, on}, 2})) return;
    if (displaced == no_node || displaced == off) return;
    const int other_row = problem_.crossing(displaced, column);
    const int other_column = problem_.crossing(off, row);
    const Node corner = problem_.cell(other_row, other_column);
    if (corner != no_node && corner != on && x_[corner] == 0) {
      visit(Flips{{off, displaced, on, corner}, 4});
    }
  }

  /// The change of the objective plus that of `cost(penalty, load)`. If it is above `limit`, then
  /// any value above `limit`.
  template <class Cost>
  [[nodiscard]] double price(const Flips& flips, double limit, Cost cost) {
    double change = 0;
    for (const Node variable : flips) {
      const double sign = sign_of(variable);
      change += sign * fields_[variable];
      for (const auto& [penalty, weight] : problem_.memberships(variable)) {
        shifts_[penalty] += sign * weight;
      }
    }
    for (const Node variable : flips) {
      for (const auto& membership : problem_.memberships(variable)) {
        const int penalty = membership.penalty;
        if (shifts_[penalty] == 0) continue;
        change +=
            cost(penalty, loads_[penalty] + shifts_[penalty]) - cost(penalty, loads_[penalty]);
        shifts_[penalty] = 0;
      }
    }
    return flips.count == 1 ? change : with_pairs(flips, change, limit);
  }

  /// The same for the QUBO's own energy.
  [[nodiscard]] double price(const Flips& flips, double limit) {
    return price(flips, limit,
                 [this](int index, double load) { return problem_.penalties()[index].cost(load); });
  }

 private:
  [[nodiscard]] double sign_of(Node variable) const { return 1 - 2 * x_[variable]; }
  [[nodiscard]] Node any_active(int penalty, Random& random) const {
    const std::vector<Active>& active = active_[penalty];
    return active.empty() ? no_node : active[random.below(active.size())].variable;
  }
  [[nodiscard]] double with_pairs(const Flips& flips, double change, double limit) const;

  struct Active {
    Node variable;
    int membership;
  };

  const SplitQubo& problem_;
  Bits x_;
  std::vector<double> fields_;  ///< The objective's slopes.
  std::vector<double> loads_;
  std::vector<double> shifts_;               ///< Of the loads; 0 between calls.
  std::vector<std::vector<Active>> active_;  ///< Each penalty's members that are on.
  std::vector<int> places_;                  ///< Of each membership, in those lists.
  double objective_ = 0;
  double penalty_ = 0;
  int broken_ = 0;
  std::int64_t work_ = 0;
};

}  // namespace fovea::constraints
