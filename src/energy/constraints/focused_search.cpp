// Focused Metropolis search (Seitz, Alava and Orponen, 2005). In a colouring, nearly all moves of a
// sweep fall on groups that have no conflict. This offers moves only to those that have one.

#include <algorithm>
#include <cmath>

#include "energy/constraints/penalty_walk.hpp"
#include "energy/constraints/searches.hpp"
#include "energy/metropolis.hpp"

namespace fovea::constraints {
namespace {

constexpr double work_per_focused_move = 24;
// In units of a usual conflict. Focusing does the work of cooling, so the range is narrow.
constexpr Cooling focused_cooling{0.5, 0.3};

class FocusedSearch final : public BitAnneal {
 public:
  FocusedSearch(const SplitQubo& problem, double unit, const Bits& from, double depth,
                std::uint64_t key)
      : problem_(problem),
        unit_(unit),
        cooling_(focused_cooling.from(depth)),
        random_(key),
        walker_(problem),
        is_listed_(problem.size()) {
    for (const Penalty& group : problem.penalties()) {
      auto chosen = std::ranges::find_if(group.members, [&](const WeightedVariable& member) {
        return !from.empty() && from[member.variable] != 0;
      });
      if (chosen == group.members.end()) chosen -= 1 + random_.below(group.members.size());
      walker_.flip(chosen->variable);
      list(chosen->variable);
    }
    keep_as_best();
  }

  std::int64_t advance(double progress, double work) override {
    const double temperature = unit_ * cooling_.at(progress);
    work += static_cast<double>(walker_.work());
    std::int64_t moves = 0;
    for (; !listed_.empty() && static_cast<double>(walker_.work()) < work; ++moves) {
      work -= work_per_focused_move;
      const std::size_t place = random_.below(listed_.size());
      const Node off = listed_[place];
      if (has_conflict(off)) {
        try_to_leave(off, temperature * noise_[random_() >> (64 - noise_bits)]);
        continue;
      }
      is_listed_[off] = false;
      listed_[place] = listed_.back();
      listed_.pop_back();
    }
    return moves;
  }

  Bits best() override { return walker_.energy() < best_energy_ ? walker_.bits() : best_; }

 private:
  [[nodiscard]] bool has_conflict(Node variable) const {
    return walker_.bits()[variable] != 0 &&
           walker_.field(variable) - problem_.linear()[variable] > 1e-9 * unit_;
  }

  void list(Node variable) {
    if (!is_listed_[variable]) listed_.push_back(variable);
    is_listed_[variable] = true;
  }

  void try_to_leave(Node off, double limit) {
    const auto& members = problem_.penalties()[problem_.memberships(off)[0].penalty].members;
    const Node on = members[random_.below(members.size())].variable;
    const double change = walker_.field(on) - walker_.field(off);
    if (on == off || change > limit) return;
    if (change > 0 && walker_.energy() < best_energy_) keep_as_best();
    walker_.flip(off);
    walker_.flip(on);
    if (!has_conflict(on)) return;
    list(on);
    for (const Node other : problem_.neighbours(on)) {
      if (walker_.bits()[other] != 0) list(other);
    }
  }

  void keep_as_best() {
    best_energy_ = walker_.energy();
    best_ = walker_.bits();
  }

  const SplitQubo& problem_;
  double unit_;
  Cooling cooling_;
  Random random_;
  const float* noise_ = exponential_noise();
  PenaltyWalk walker_;
  std::vector<Node> listed_;  ///< Every variable in conflict, and some that no longer are.
  std::vector<bool> is_listed_;
  Bits best_;
  double best_energy_ = 0;
};

}  // namespace

BitAnnealer focused_annealer(const SplitQubo& problem) {
  const auto fits = [&](Node variable) {
    const SplitQubo::Bounds& bounds = problem.bounds(variable);
    return problem.memberships(variable).size() == 1 && bounds.lowest >= 0 &&
           !bounds.within_penalties;
  };
  if (!std::ranges::all_of(problem.penalties(), &Penalty::picks_one) ||
      !std::ranges::all_of(problem.variables(), fits)) {
    return {};
  }
  double conflicts = 0;
  double sum = 0;
  for (const Node variable : problem.variables()) {
    for (std::size_t k = 0; k < problem.neighbours(variable).size(); ++k, ++conflicts) {
      sum += problem.couplings(variable)[k];
    }
  }
  if (sum == 0) return {};
  return [&problem, unit = sum / conflicts](const Bits& from, double depth, std::uint64_t key) {
    return std::make_unique<FocusedSearch>(problem, unit, from, depth, key);
  };
}

}  // namespace fovea::constraints
