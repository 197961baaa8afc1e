// Couplings show a penalty's members and weights. Its target b shows in the linear terms, to which
// it adds P w (w - 2 b).

#include "energy/constraints/penalty.hpp"

#include <optional>

#include "energy/constraints/unexplained_couplings.hpp"

namespace fovea::constraints {
namespace {

constexpr double exactly = 1e-6;

class TargetFit {
 public:
  TargetFit(const Qubo& qubo, UnexplainedCouplings& remainder, std::vector<Penalty>& penalties)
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
    // A covariance of low rank is a sum of such squares too, but has no target that most agree on.
    const auto near = std::ranges::count_if(
        all, [&](double target) { return std::abs(target - sum.target) < sum.step / 2; });
    sum.doubtful = !agreed && (4 * near < 3 * std::ssize(all) || !is_exact(sum));
    if (agreed) split_off_slack(sum);
  }

  /// The count that a slack bit shows, whatever the counts of the groups that cross this one.
  [[nodiscard]] std::optional<double> count_by_slack(const Penalty& group) const {
    const auto is_shared = [&](const auto& member) { return memberships_[member.variable] > 1; };
    std::vector<double> counts;
    for (const auto& member : group.members) {
      if (is_shared(member)) continue;
      const double count = implied_target(group, member);
      if (!is_pure(member.variable) || std::abs(count - std::round(count)) > exactly) return {};
      counts.push_back(count);
    }
    if (counts.empty() || counts.size() == group.members.size()) return {};
    return median_of(counts);
  }

  /// The count at which a group's energy is least, if its members are on at random.
  [[nodiscard]] double best_count(const Penalty& group) {
    if (const auto count = count_by_slack(group)) return *count;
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

  /// Whether a penalty leaves nothing of most of its members' linear terms, or of their couplings.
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

  UnexplainedCouplings& remainder_;
  std::vector<double> linear_;  ///< The objective's.
  std::vector<int> memberships_;
};

/// Where the groups are the rows and columns of a table, the linear terms show only the sum of a
/// row's P k and a column's. The counts of all rows must add up to those of all columns.
/// @param groups The rows first, which hold most of that sum so far.
void balance_counts(const std::vector<Penalty>& groups, std::vector<double>& counts, Node size) {
  std::vector<int> times(size);
  std::vector<std::size_t> rows;
  std::vector<std::size_t> columns;
  for (std::size_t k = 0; k < groups.size(); ++k) {
    const int before = times[groups[k].members.front().variable];
    for (const auto& member : groups[k].members) {
      if (times[member.variable]++ != before) return;
    }
    (before == 0 ? rows : columns).push_back(k);
  }
  if (std::ranges::count(times, 2) != size || std::ranges::max(counts) < 1.5) return;
  const auto excess = [&] {
    double sum = 0;
    for (const std::size_t k : rows) sum += counts[k];
    for (const std::size_t k : columns) sum -= counts[k];
    return sum;
  };
  double compliance = 0;
  for (const Penalty& group : groups) compliance += 1 / group.strength;
  const double shift = excess() / compliance;
  // The objective blurs large counts more than small ones, so those follow from these.
  for (const std::size_t k : columns) {
    counts[k] = std::max(1.0, std::round(counts[k] + shift / groups[k].strength));
  }
  const double left = excess() / static_cast<double>(rows.size());
  for (const std::size_t k : rows) counts[k] -= left;
}

/// Those whose count is certain go first. Of two others that share variables, the larger is the
/// likelier to ask for more than one. A table's rows come before all of its columns.
void order_for_fitting(const TargetFit& fit, std::vector<Penalty>& groups, Node size) {
  std::ranges::stable_sort(groups, std::greater{},
                           [](const Penalty& group) { return group.members.size(); });
  std::stable_partition(groups.begin(), groups.end(), [&](const Penalty& group) {
    return fit.count_by_slack(group).has_value();
  });
  std::vector<bool> is_taken(size);
  std::vector<Penalty> crossing;
  std::vector<Penalty> disjoint;
  for (Penalty& group : groups) {
    const auto taken = [&](const auto& member) { return bool{is_taken[member.variable]}; };
    const bool crosses = std::ranges::any_of(group.members, taken);
    for (const auto& member : group.members) is_taken[member.variable] = taken(member) || !crosses;
    (crosses ? crossing : disjoint).push_back(std::move(group));
  }
  groups = std::move(disjoint);
  std::ranges::move(crossing, std::back_inserter(groups));
}

void fit_groups(TargetFit& fit, std::vector<Penalty>& groups, Node size) {
  order_for_fitting(fit, groups, size);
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
  UnexplainedCouplings remainder(qubo);
  if (remainder.seeds().empty()) return {};
  std::vector<Penalty> penalties = clique_cover(qubo);
  if (!penalties.empty()) return penalties;
  penalties = take_weighted_sums(remainder);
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
