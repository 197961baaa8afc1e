#include "energy/constraints/penalty_walk.hpp"

namespace fovea::constraints {

PenaltyWalk::PenaltyWalk(const SplitQubo& problem)
    : problem_(problem),
      x_(problem.size()),
      fields_(problem.linear().begin(), problem.linear().end()),
      loads_(problem.penalties().size()),
      shifts_(loads_.size()),
      active_(loads_.size()),
      places_(problem.first_membership(problem.size())) {
  for (const Penalty& penalty : problem.penalties()) {
    penalty_ += penalty.cost(0);
    broken_ += penalty.cost(0) != 0 ? 1 : 0;
  }
}

void PenaltyWalk::flip(Node variable) {
  const double sign = sign_of(variable);
  objective_ += sign * fields_[variable];
  x_[variable] ^= 1;
  const auto neighbours = problem_.neighbours(variable);
  const double* couplings = problem_.couplings(variable);
  for (std::size_t k = 0; k < neighbours.size(); ++k) fields_[neighbours[k]] += sign * couplings[k];
  work_ += std::ssize(neighbours);

  int membership = problem_.first_membership(variable);
  for (const auto& [index, weight] : problem_.memberships(variable)) {
    const Penalty& penalty = problem_.penalties()[index];
    const double before = penalty.cost(loads_[index]);
    const double after = penalty.cost(loads_[index] += sign * weight);
    penalty_ += after - before;
    broken_ += (after != 0 ? 1 : 0) - (before != 0 ? 1 : 0);
    std::vector<Active>& active = active_[index];
    if (sign > 0) {
      places_[membership] = static_cast<int>(active.size());
      active.push_back({variable, membership});
    } else {
      places_[active.back().membership] = places_[membership];
      active[places_[membership]] = active.back();
      active.pop_back();
    }
    ++membership;
  }
  if (broken_ == 0) penalty_ = 0;  // or the rounding of large penalties would drown the objective
}

void PenaltyWalk::go_to(const Bits& x) {
  for (const Node variable : problem_.variables()) {
    if (x[variable] != x_[variable]) flip(variable);
  }
}

// Of two variables that trade places, both are in one penalty. Looking a coupling up costs more
// than the rest of a move, so a bound comes first.
double PenaltyWalk::with_pairs(const Flips& flips, double change, double limit) const {
  const auto for_each_pair = [&](auto visit) {
    for (const Node* a = flips.begin(); a != flips.end(); ++a) {
      for (const Node* b = a + 1; b != flips.end(); ++b) {
        const bool alike = x_[*a] == x_[*b];
        if (alike || problem_.bounds(*a).within_penalties) visit(*a, *b, alike);
      }
    }
  };
  double least = change;
  for_each_pair([&](Node a, Node /*b*/, bool alike) {
    least += alike ? problem_.bounds(a).lowest : -problem_.bounds(a).highest;
  });
  if (least > limit) return least;
  for_each_pair([&](Node a, Node b, bool alike) {
    change += alike ? problem_.coupling(a, b) : -problem_.coupling(a, b);
  });
  return change;
}

}  // namespace fovea::constraints
