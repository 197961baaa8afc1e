// The penalty P (sum x - k)^2 couples all of its members by 2 P, to which the objective may add.

#include <algorithm>
#include <map>

#include "energy/constraints/unexplained_couplings.hpp"

namespace fovea::constraints {
namespace {

constexpr int most_groups_per_variable = 4;  // as in a Sudoku
constexpr std::size_t large_group = 8;       // smaller cliques occur by chance
constexpr std::size_t smallest_with_gaps = 12;
constexpr double share_of_pairs = 0.6;  // that a group with gaps must have
constexpr double band_width = 0.25;
constexpr double dominance = 1.5;
constexpr std::size_t pivots_tried = 8;
constexpr std::size_t most_voters = 128;
constexpr std::int64_t work_per_group = 256;

bool same_coupling(double a, double b) { return std::abs(a - b) <= 1e-9 * std::abs(b); }

/// The couplings that may belong to one group.
struct Level {
  double value = 0;
  bool exact = true;  ///< Or twice the value, where two groups share a pair.

  [[nodiscard]] bool holds(double coupling) const {
    if (!exact) return coupling >= (1 - band_width) * value;
    return same_coupling(coupling, value) || same_coupling(coupling, 2 * value);
  }
};

/// The two values that repeat with the most weight in a row, then the band below its largest.
std::vector<Level> levels_in(std::vector<double> positive) {
  std::ranges::sort(positive, std::greater{});
  std::vector<std::pair<double, double>> repeats;
  for (auto first = positive.begin(); first != positive.end();) {
    const double value = *first;
    const auto end = std::find_if(first, positive.end(),
                                  [&](double other) { return !same_coupling(other, value); });
    if (end - first > 1) repeats.emplace_back(value * static_cast<double>(end - first), value);
    first = end;
  }
  std::ranges::sort(repeats, std::greater{});
  repeats.resize(std::min<std::size_t>(repeats.size(), 2));
  std::vector<Level> levels;
  levels.reserve(repeats.size() + 1);
  for (const auto& repeat : repeats) levels.push_back({repeat.second});
  if (!positive.empty()) levels.push_back({positive.front(), false});
  return levels;
}

class CliqueSearch {
 public:
  explicit CliqueSearch(UnexplainedCouplings& remainder)
      : remainder_(remainder), marks_(remainder.size()), groups_of_(remainder.size()) {}

  /// Pass p gives each variable its p-th group, so that no chance clique takes a pair from a real
  /// one.
  std::vector<Penalty> finish() && {
    for (int pass = 1; pass <= most_groups_per_variable; ++pass) {
      const auto finds = [&](Node seed) { return groups_of_[seed] < pass && take(seed); };
      if (!remainder_.search(remainder_.seeds(), finds) && std::ranges::max(groups_of_) < pass)
        break;
    }
    return std::move(found_);
  }

 private:
  bool take(Node seed) {
    std::vector<double> positive;
    remainder_.for_each(seed, [&](Node /*other*/, double value) {
      if (value > 0) positive.push_back(value);
    });
    remainder_.spend(work_per_group + 8 * std::ssize(positive));
    Penalty best{.counts = true, .whole = true};
    for (const Level& level : levels_in(std::move(positive))) {
      const std::vector<Node> clique = clique_at(seed, level);
      if (clique.size() < std::max<std::size_t>(2, best.members.size() + 1)) continue;
      const double coupling = common_coupling(clique, level);
      if (coupling == 0 || (clique.size() < large_group && !stands_out(clique, level))) continue;
      best.members.clear();
      for (const Node member : clique) best.members.push_back({member});
      best.strength = coupling / 2;
    }
    if (best.members.empty()) return false;
    for (const auto& member : best.members) ++groups_of_[member.variable];
    remainder_.subtract(best);
    found_.push_back(std::move(best));
    return true;
  }

  std::vector<Node> neighbours_at(Node row, const Level& level, bool only_marked) {
    std::vector<Node> nodes;
    remainder_.for_each(row, [&](Node other, double value) {
      if (level.holds(value) && (!only_marked || marks_[other] != 0)) nodes.push_back(other);
    });
    return nodes;
  }

  void mark(const std::vector<Node>& nodes, int value) {
    for (const Node node : nodes) marks_[node] = value;
  }

  /// The seed's neighbours may form several cliques. Those that it shares with one of them form
  /// the core of one, and vote on its members.
  std::vector<Node> clique_at(Node seed, const Level& level) {
    const std::vector<Node> around = neighbours_at(seed, level, false);
    std::vector<Node> core;
    mark(around, 1);
    for (const Node pivot : spread_sample(around, pivots_tried)) {
      std::vector<Node> shared = neighbours_at(pivot, level, true);
      shared.insert(shared.end(), {seed, pivot});
      if (shared.size() > core.size()) core = std::move(shared);
    }
    mark(around, 0);

    const std::vector<Node> voters = spread_sample(core, most_voters);
    std::vector<Node> named = voters;
    mark(voters, 1);
    for (const Node voter : voters) {
      for (const Node other : neighbours_at(voter, level, false)) {
        if (marks_[other]++ == 0) named.push_back(other);
      }
    }
    const double share = core.size() < smallest_with_gaps ? 1 : share_of_pairs;
    std::vector<Node> clique;
    for (const Node node : named) {
      if (marks_[node] >= share * static_cast<double>(voters.size())) clique.push_back(node);
    }
    mark(named, 0);
    std::ranges::sort(clique);
    return clique;
  }

  /// The coupling that most pairs of a clique have, more or less; 0 if there is none.
  double common_coupling(const std::vector<Node>& clique, const Level& level) {
    const std::vector<Node> rows = spread_sample(clique, most_voters / 4);
    std::vector<double> inside;
    mark(clique, 1);
    for (const Node row : rows) {
      remainder_.for_each(row, [&](Node other, double value) {
        if (marks_[other] != 0) inside.push_back(value);
      });
    }
    mark(clique, 0);
    if (inside.empty()) return 0;
    const double usual = median_of(inside);
    const auto alike = std::ranges::count_if(
        inside, [&](double value) { return std::abs(value - usual) <= band_width * usual; });
    const auto pairs = static_cast<double>(rows.size() * (clique.size() - 1));
    return level.holds(usual) && static_cast<double>(alike) >= share_of_pairs * pairs ? usual : 0;
  }

  /// Whether the members have no more couplings like these than their other groups could explain.
  bool stands_out(const std::vector<Node>& clique, const Level& level) {
    const bool is_pair = clique.size() == 2;
    return std::ranges::all_of(clique, [&](Node member) {
      std::size_t peers = 0;
      remainder_.for_each(member, [&](Node /*other*/, double value) {
        const bool comparable = dominance * std::abs(value) > level.value;
        peers += (level.exact && !is_pair ? level.holds(value) : comparable) ? 1 : 0;
      });
      return is_pair ? peers == 1 && groups_of_[member] == 0
                     : peers <= most_groups_per_variable * (clique.size() - 1);
    });
  }

  UnexplainedCouplings& remainder_;
  std::vector<int> marks_;
  std::vector<int> groups_of_;
  std::vector<Penalty> found_;
};

/// What is left in the rows of some groups of one strength.
struct UnexplainedEntries {
  double explained = 0;  ///< Entries inside the groups.
  double ties = 0;       ///< Entries that equal those, but belong to no group.
  double peak = 0;
};

UnexplainedEntries leftovers_of(UnexplainedCouplings& remainder,
                                const std::vector<Penalty>& groups) {
  UnexplainedEntries left;
  for (const Penalty& group : groups) {
    left.explained += static_cast<double>(group.members.size() * (group.members.size() - 1));
    for (const auto& member : group.members) {
      remainder.for_each(member.variable, [&](Node /*other*/, double value) {
        left.ties += same_coupling(value, 2 * group.strength) ? 1 : 0;
        left.peak = std::max(left.peak, std::abs(value));
      });
    }
  }
  return left;
}

bool cover_all(const std::vector<Penalty>& groups, Node variables) {
  std::vector<int> times(variables);
  for (const Penalty& group : groups) {
    for (const auto& member : group.members) ++times[member.variable];
  }
  return times.front() > 0 && std::ranges::count(times, times.front()) == variables;
}

/// Drops those groups of one strength that may be the objective's: the cliques of a graph of
/// conflicts, and a few small ones among couplings of about their size.
void drop_chance_groups(UnexplainedCouplings& remainder, std::vector<Penalty>& groups) {
  constexpr double tolerated_ties = 0.05;
  constexpr std::size_t pattern = 3;
  const UnexplainedEntries left = leftovers_of(remainder, groups);
  std::size_t largest = 0;
  for (const Penalty& group : groups) largest = std::max(largest, group.members.size());
  if (left.ties > tolerated_ties * left.explained) {
    std::erase_if(groups, [&](const Penalty& group) { return group.members.size() < largest; });
    if (!cover_all(groups, remainder.size())) groups.clear();
  } else if (largest < large_group) {
    const bool dominant = 2 * groups.front().strength >= dominance * left.peak;
    const bool regular = groups.size() >= pattern;
    std::size_t members = 0;
    for (const Penalty& group : groups) members += group.members.size();
    const bool widespread = 4 * members >= static_cast<std::size_t>(remainder.size());
    const bool overwhelming = 2 * groups.front().strength >= 2 * dominance * left.peak;
    if (!(regular && (widespread || dominant)) && !(largest > 2 && overwhelming)) groups.clear();
  }
}

}  // namespace

std::vector<Penalty> take_groups(UnexplainedCouplings& remainder) {
  std::map<double, std::vector<Penalty>, std::greater<>> by_strength;
  for (Penalty& group : CliqueSearch(remainder).finish()) {
    by_strength[group.strength].push_back(std::move(group));
  }
  std::vector<Penalty> kept;
  for (auto& [strength, groups] : by_strength) {
    drop_chance_groups(remainder, groups);
    std::ranges::move(groups, std::back_inserter(kept));
  }
  return kept;
}

}  // namespace fovea::constraints
