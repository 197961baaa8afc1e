#include "energy/constraints/split_qubo.hpp"

#include <algorithm>
#include <utility>

namespace fovea::constraints {
namespace {

/// The last place whose key is at most `key`, or else the first. Without branches, since the moves
/// ask at random.
template <class Item, class KeyOf>
const Item* last_up_to(std::span<const Item> sorted, int key, KeyOf key_of) {
  const Item* low = sorted.data();
  for (std::size_t count = sorted.size(); count > 1; count -= count / 2) {
    low += key_of(low[count / 2]) <= key ? count / 2 : 0;
  }
  return low;
}

}  // namespace

SplitQubo::SplitQubo(const Qubo& qubo, std::vector<Penalty> penalties)
    : penalties_(std::move(penalties)),
      linear_(qubo.linear),
      is_slack_(linear_.size()),
      bounds_(linear_.size()),
      cells_(penalties_.size()) {
  for (const Penalty& penalty : penalties_) {
    for (const auto& bit : penalty.slack) is_slack_[bit.variable] = true;
    for (const auto& [variable, weight] : penalty.members) {
      linear_[variable] -= penalty.strength * weight * (weight - 2 * penalty.target);
    }
  }
  for (Node variable = 0; variable < size(); ++variable) {
    if (!is_slack_[variable]) variables_.push_back(variable);
  }
  list_memberships();
  subtract_penalties(qubo.couplings);
}

void SplitQubo::list_memberships() {
  std::vector<std::vector<Membership>> lists(size());
  for (int k = 0; k < std::ssize(penalties_); ++k) {
    for (const auto& [variable, weight] : penalties_[k].members)
      lists[variable].push_back({k, weight});
  }
  first_membership_.push_back(0);
  for (Node variable = 0; variable < size(); ++variable) {
    const std::vector<Membership>& list = lists[variable];
    memberships_.insert(memberships_.end(), list.begin(), list.end());
    first_membership_.push_back(static_cast<int>(memberships_.size()));
    if (list.size() == 1) cells_[list[0].penalty].emplace_back(-1, variable);
    if (list.size() != 2) continue;
    cells_[list[0].penalty].emplace_back(list[1].penalty, variable);
    cells_[list[1].penalty].emplace_back(list[0].penalty, variable);
  }
  for (auto& cells : cells_) std::ranges::sort(cells);
}

void SplitQubo::subtract_penalties(const Graph& graph) {
  constexpr double rounding = 1e-13;
  std::vector<double> parts(size());
  std::vector<std::pair<Node, double>> row;
  for (Node variable = 0; variable < size(); ++variable) {
    const auto for_each_partner = [&](auto visit) {
      for (const auto& [index, own] : memberships(variable)) {
        for (const auto& [other, weight] : penalties_[index].members) {
          if (other != variable) visit(other, 2 * penalties_[index].strength * own * weight);
        }
      }
    };
    const auto keep = [&](Node other, double whole) {
      const double part = std::exchange(parts[other], 0);
      if (std::abs(whole - part) <= rounding * std::abs(part)) return;
      row.emplace_back(other, whole - part);
      bounds_[variable].within_penalties |= part != 0;
    };
    row.clear();
    for_each_partner([&](Node other, double part) { parts[other] += part; });
    for (auto k = graph.offsets[variable]; k < graph.offsets[variable + 1]; ++k) {
      const Node other = graph.neighbours[k];
      if (!is_slack_[variable] && !is_slack_[other]) keep(other, graph.weight(k));
    }
    for_each_partner([&](Node other, double /*part*/) { keep(other, 0); });
    if (!std::ranges::is_sorted(row)) std::ranges::sort(row);
    for (const auto& [other, value] : row) {
      columns_.push_back(other);
      values_.push_back(value);
      bounds_[variable].lowest = std::min(bounds_[variable].lowest, value);
      bounds_[variable].highest = std::max(bounds_[variable].highest, value);
    }
    offsets_.push_back(std::ssize(columns_));
  }
}

double SplitQubo::coupling(Node row, Node column) const {
  if (neighbours(row).empty()) return 0;
  const Node* place = last_up_to(neighbours(row), column, std::identity{});
  return *place == column ? values_[place - columns_.data()] : 0;
}

Node SplitQubo::cell(int row, int column) const {
  if (row < 0) std::swap(row, column);
  if (row < 0 || cells_[row].empty()) return no_node;
  const auto* place =
      last_up_to(std::span(cells_[row]), column, [](const auto& cell) { return cell.first; });
  return place->first == column ? place->second : no_node;
}

void SplitQubo::fill_slack(Bits& x) const {
  for (const Penalty& penalty : penalties_) {
    // A bit of negative weight counts when it is off.
    double room = penalty.high - weighted_sum(penalty.members, x) + penalty.step / 2;
    for (const auto& [variable, weight] : penalty.slack) {
      const bool counted = std::abs(weight) < room;
      room -= counted ? std::abs(weight) : 0;
      x[variable] = counted == (weight > 0) ? 1 : 0;
    }
  }
}

std::vector<Permutation> permutations_in(const SplitQubo& problem) {
  const std::vector<Penalty>& penalties = problem.penalties();
  const auto crossed_by = [&](int index) {
    std::vector<int> others;
    for (const auto& member : penalties[index].members) {
      others.push_back(problem.crossing(member.variable, index));
    }
    std::ranges::sort(others);
    const bool regular = penalties[index].picks_one() && others.front() >= 0 &&
                         std::ranges::adjacent_find(others) == others.end();
    return regular ? others : std::vector<int>{};
  };
  std::vector<Permutation> found;
  for (int first = 0; first < std::ssize(penalties); ++first) {
    const std::vector<int> columns = crossed_by(first);
    if (columns.empty() || columns.front() < first) continue;
    const std::vector<int> rows = crossed_by(columns.front());
    if (rows.size() == columns.size() && rows.front() == first &&
        std::ranges::all_of(rows, [&](int row) { return crossed_by(row) == columns; }) &&
        std::ranges::all_of(columns, [&](int column) { return crossed_by(column) == rows; })) {
      found.push_back({rows, columns});
    }
  }
  return found;
}

}  // namespace fovea::constraints
