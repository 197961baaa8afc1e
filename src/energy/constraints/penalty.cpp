// Couplings show a penalty's members and weights. Its target b shows in the linear terms, to which
// it adds P w (w - 2 b).

#include "energy/constraints/penalty.hpp"

#include <optional>

#include "energy/constraints/remainder.hpp"

namespace fovea::constraints {
namespace {

constexpr double exactly = 1e-6;

class TargetFit {
 public:
  TargetFit(const Qubo& qubo, Remainder& remainder, std::vector<Penalty>& penalties)
      : remainder_(remainder), linear_(qubo.linear), memberships_(linear_.size()) {
    for (const Penalty& penalty : penalties) {
      add_linear(penalty, -1);
      for (const auto& member : penalty.members) ++memberships_[member.variable];
    }
  }

  void fit_sum(Penalty& sum) {
    std::vector<double> all;
    std::vector<double> pure;
    for (const auto& member : sum.members) {
      all.push_back(implied_target(sum, member));
      if (is_pure(member.variable)) pure.push_back(all.back());
    }
    const auto agreed = agreed_target(pure, sum.whole);
    const double usual = median_of(all);
    set_target(sum, agreed.value_or(sum.whole ? std::round(usual) : usual));
    sum.step = sum.whole ? 1 : std::abs(sum.members.front().weight);
    if (agreed) split_off_slack(sum);
  }

  /// The count at which a group's energy is least, if its members are on at random.
  [[nodiscard]] double best_count(const Penalty& group) {
    std::vector<double> counts;
    for (const auto& member : group.members) counts.push_back(implied_target(group, member));
    const double count = median_of(counts);
    if (count < 1.5) return count;
    // The objective's own linear terms may only balance its couplings, as those of a cut do.
    for (std::size_t k = 0; k < counts.size(); ++k) {
      double pull = 0;
      remainder_.for_each(group.members[k].variable, [&](Node, double value) { pull += value; });
      const double share = count / static_cast<double>(counts.size());
      counts[k] -= std::min(pull, 0.0) * share / (2 * group.strength);
    }
    return median_of(counts);
  }

  void set_target(Penalty& penalty, double target) {
    add_linear(penalty, 1);
    penalty.target = penalty.low = penalty.high = target;
    add_linear(penalty, -1);
  }

  /// A pairwise penalty P x (x - 1) has its least value at 1/2.
  void fit_at_most(Penalty& group) {
    const auto asks_for_one = [&](const auto& member) {
      return implied_target(group, member) >= 0.75;
    };
    if (std::ranges::any_of(group.members, asks_for_one)) return;
    group.at_most = true;
    for (const auto& member : group.members) linear_[member.variable] -= group.strength;
  }

  /// Whether a group leaves nothing of most of its members' linear terms, or of their couplings.
  [[nodiscard]] bool is_exact(const Penalty& group) const {
    constexpr double nearly = 0.05;
    std::size_t by_terms = 0;
    std::size_t by_couplings = 0;
    Node previous = group.members.back().variable;
    for (const auto& member : group.members) {
      by_terms += std::abs(implied_target(group, member) - group.target) <= nearly ? 1 : 0;
      by_couplings += remainder_.at(member.variable, previous) == 0 ? 1 : 0;
      previous = member.variable;
    }
    return 2 * std::max(by_terms, by_couplings) > group.members.size();
  }

 private:
  void add_linear(const Penalty& penalty, double sign) {
    for (const auto& [variable, weight] : penalty.members) {
      linear_[variable] += sign * penalty.strength * weight * (weight - 2 * penalty.target);
    }
  }

  /// The target, if the objective has no linear term for this member.
  [[nodiscard]] double implied_target(const Penalty& penalty, WeightedVariable member) const {
    return penalty.target - linear_[member.variable] / (2 * penalty.strength * member.weight);
  }

  [[nodiscard]] bool is_pure(Node variable) const {
    const auto left = remainder_.values(variable);
    return memberships_[variable] == 1 && std::ranges::count(left, 0.0) == std::ssize(left);
  }

  /// The value on which most of `targets`, and at least two, agree.
  static std::optional<double> agreed_target(std::vector<double> targets, bool whole) {
    std::ranges::sort(targets);
    std::optional<double> best;
    std::ptrdiff_t most_votes = 1;
    for (auto first = targets.begin(); first != targets.end();) {
      const double reach = exactly / 100 + 1e-13 * std::abs(*first);
      const auto end = std::upper_bound(first, targets.end(), *first + reach);
      // Items of equal worth per weight agree too, but not on a whole number.
      const double rounded = whole ? std::round(2 * *first) / 2 : *first;
      if (end - first > most_votes && std::abs(rounded - *first) <= 10 * reach) {
        most_votes = end - first;
        best = rounded;
      }
      first = end;
    }
    return best;
  }

  /// Slack bits have no term in the objective, and their sums leave no gaps, as with 1, 2, 4...
  void split_off_slack(Penalty& sum) const {
    std::vector<WeightedVariable> others;
    double reach = 0;
    for (const auto& member : sum.members) {
      const double size = std::abs(member.weight);
      const double step = sum.slack.empty() ? size : std::abs(sum.slack.front().weight);
      const bool free =
          is_pure(member.variable) && std::abs(implied_target(sum, member) - sum.target) <=
                                          exactly / 10 + 1e-12 * std::abs(sum.target);
      const bool fits = size <= (reach + step) * (1 + exactly) &&
                        std::abs(std::remainder(size, step)) <= exactly * size;
      (free && fits ? sum.slack : others).push_back(member);
      if (free && fits) reach += size;
    }
    if (sum.slack.size() < 2 || others.empty()) {
      sum.slack.clear();
      return;
    }
    sum.members = std::move(others);
    sum.step = std::abs(sum.slack.front().weight);
    std::ranges::reverse(sum.slack);
    for (const auto& bit : sum.slack) (bit.weight > 0 ? sum.low : sum.high) -= bit.weight;
  }

  Remainder& remainder_;
  std::vector<double> linear_;  ///< The objective's.
  std::vector<int> memberships_;
};

/// Where each variable is in one group that picks one, the counts of groups that cut across those
/// must add up to their number. The linear terms leave a common shift of these counts open.
void balance_counts(const std::vector<Penalty>& groups, std::vector<double>& counts, Node size) {
  std::vector<int> in_one(size);
  std::vector<int> in_many(size);
  double excess = 0;
  double wide = 0;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const bool one = counts[k] < 1.5;
    for (const auto& member : groups[k].members) ++(one ? in_one : in_many)[member.variable];
    excess += one ? -1 : counts[k];
    wide += one ? 0 : 1;
  }
  if (std::ranges::count(in_one, 1) != size || in_one != in_many) return;
  for (double& count : counts) count -= count < 1.5 ? 0 : excess / wide;
}

void fit_groups(TargetFit& fit, std::vector<Penalty>& groups, Node size) {
  // Of two groups that share variables, the larger is the likelier to ask for more than one.
  std::ranges::stable_sort(groups, std::greater{},
                           [](const Penalty& group) { return group.members.size(); });
  std::vector<double> counts;
  for (Penalty& group : groups) {
    counts.push_back(fit.best_count(group));
    fit.set_target(group, std::max(1.0, std::round(counts.back())));
  }
  balance_counts(groups, counts, size);
  for (std::size_t k = groups.size(); k-- > 0;) {
    fit.set_target(groups[k], std::max(1.0, std::round(counts[k])));
  }
  for (std::size_t k = groups.size(); k-- > 0;) {
    if (groups[k].picks_one()) fit.fit_at_most(groups[k]);
  }
}

/// A target that needs all of the variables, or none, is no constraint but a part of the objective.
bool is_within_reach(const Penalty& penalty) {
  double least = 0;
  double most = 0;
  for (const auto& member : penalty.members) (member.weight < 0 ? least : most) += member.weight;
  return penalty.high > least && penalty.low < most;
}

}  // namespace

std::vector<Penalty> find_penalties(const Qubo& qubo) {
  Remainder remainder(qubo);
  if (remainder.seeds().empty()) return {};
  std::vector<Penalty> penalties = take_weighted_sums(remainder);
  std::vector<Penalty> groups = take_groups(remainder);
  const auto sums = std::ssize(penalties);
  penalties.insert(penalties.end(), groups.begin(), groups.end());
  TargetFit fit(qubo, remainder, penalties);
  penalties.resize(sums);
  for (Penalty& sum : penalties) fit.fit_sum(sum);
  fit_groups(fit, groups, remainder.size());
  for (Penalty& group : groups) group.doubtful = qubo.is_symmetric || !fit.is_exact(group);
  std::ranges::move(groups, std::back_inserter(penalties));
  std::erase_if(penalties, [](const Penalty& penalty) { return !is_within_reach(penalty); });
  return penalties;
}

}  // namespace fovea::constraints
