#include "energy/constraints/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

namespace fovea::constraints {
namespace {

/// How many constraints of one kind there are, and the ranges of two numbers that describe them.
class Tally {
 public:
  void add(double first, double second = 0) {
    ranges_[0].push_back(first);
    ranges_[1].push_back(second);
  }

  /// @param pattern Gets the two ranges.
  void describe(std::string& text, std::string_view pattern) const {
    if (ranges_[0].empty()) return;
    text += fmt::format("{}{} x ", text.empty() ? "" : ", ", ranges_[0].size());
    text += fmt::format(fmt::runtime(pattern), range(0), range(1));
  }

 private:
  [[nodiscard]] std::string range(int which) const {
    const auto [least, most] = std::ranges::minmax(ranges_[which]);
    return least == most ? fmt::format("{}", least) : fmt::format("{}-{}", least, most);
  }

  std::array<std::vector<double>, 2> ranges_;
};

bool is_empty(const Penalty& penalty, const Bits& x) {
  return penalty.at_most && weighted_sum(penalty.members, x) == 0;
}

bool is_met(const Penalty& penalty, const Bits& x) {
  const double load = weighted_sum(penalty.members, x);
  if (penalty.at_most) return load <= 1;
  const double outside = load - std::clamp(load, penalty.low, penalty.high);
  return std::abs(outside) < (penalty.whole ? 1 : penalty.step) / 2;
}

}  // namespace

ConstraintSummary summarise(const SplitQubo& problem, const Bits& x) {
  const std::vector<Penalty>& penalties = problem.penalties();
  ConstraintSummary summary;
  std::vector<bool> described(penalties.size());
  Tally permutations;
  for (const auto& [rows, columns] : permutations_in(problem)) {
    // Groups that may stay empty make a permutation only where none does.
    const auto is_left_empty = [&](int k) { return is_empty(penalties[k], x); };
    if (std::ranges::any_of(rows, is_left_empty) || std::ranges::any_of(columns, is_left_empty))
      continue;
    permutations.add(static_cast<double>(rows.size()));
    for (std::size_t k = 0; k < rows.size(); ++k) described[rows[k]] = described[columns[k]] = true;
  }
  int empty = 0;
  Tally groups;
  Tally optional_groups;
  Tally sums;
  Tally bounded_sums;
  for (std::size_t k = 0; k < penalties.size(); ++k) {
    const Penalty& penalty = penalties[k];
    const auto size = static_cast<double>(penalty.members.size());
    const bool met = is_met(penalty, x);
    if (!met && penalty.doubtful && !described[k]) continue;
    ++summary.found;
    summary.broken += met ? 0 : 1;
    empty += is_empty(penalty, x) ? 1 : 0;
    if (described[k]) continue;
    if (penalty.counts) {
      (penalty.at_most ? optional_groups : groups).add(size, penalty.target);
    } else {
      (penalty.slack.empty() ? sums : bounded_sums)
          .add(size, static_cast<double>(penalty.slack.size()));
    }
  }
  permutations.describe(summary.kinds, "permutation of {0}");
  groups.describe(summary.kinds, "choice of {1} among {0}");
  optional_groups.describe(summary.kinds, "choice of at most 1 among {0}");
  if (empty > 0) summary.kinds += fmt::format(" ({} left empty)", empty);
  sums.describe(summary.kinds, "weighted sum of {0}");
  bounded_sums.describe(summary.kinds, "weighted sum of {0} with {1} slack bits");
  return summary;
}

}  // namespace fovea::constraints
