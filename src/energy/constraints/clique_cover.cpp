// In set partitioning and set packing the objective is linear, and two variables are coupled by
// 2 P times the number of constraints that hold both. Greedy cliques take these couplings apart.

#include <algorithm>
#include <cmath>
#include <set>

#include "energy/constraints/unexplained_couplings.hpp"

namespace fovea::constraints {
namespace {

constexpr std::size_t candidates_tried = 16;
constexpr std::size_t telling_clique = 8;  // smaller ones occur by chance

/// The coupling that most pairs have, if all others have a whole multiple of it and some do.
double overlap_unit(const Qubo& qubo) {
  const auto& weights = qubo.couplings.weights;
  const auto [unit, largest] = std::ranges::minmax(weights);
  if (unit <= 0 || largest < 1.5 * unit) return 0;
  std::size_t single = 0;
  for (const double weight : weights) {
    const double times = std::round(weight / unit);
    if (std::abs(weight / unit - times) > 1e-7) return 0;
    single += times == 1 ? 1 : 0;
  }
  return 4 * single > weights.size() ? unit : 0;
}

class GreedyCliques {
 public:
  explicit GreedyCliques(UnexplainedCouplings& remainder)
      : remainder_(remainder), marks_(remainder.size()) {}

  /// A chance neighbour may lead the first clique astray. Grown again from its last members, which
  /// had the fewest neighbours to choose from, it is the constraint that those share.
  std::vector<Node> near(Node seed) {
    std::vector<Node> best = grown_from({seed});
    for (std::size_t kept = 2; kept < best.size() && kept <= 4; ++kept) {
      std::vector<Node> again = grown_from({best.end() - kept, best.end()});
      if (again.size() > best.size()) best = std::move(again);
    }
    std::ranges::sort(best);
    return best;
  }

 private:
  std::vector<Node> neighbours_among(Node row, const std::vector<Node>& nodes) {
    std::vector<Node> shared;
    for (const Node node : nodes) marks_[node] = true;
    remainder_.for_each(row, [&](Node other, double /*value*/) {
      if (marks_[other]) shared.push_back(other);
    });
    for (const Node node : nodes) marks_[node] = false;
    return shared;
  }

  /// Adds the candidate that leaves the most others, again and again.
  std::vector<Node> grown_from(std::vector<Node> clique) {
    std::vector<Node> candidates;
    remainder_.for_each(clique[0], [&](Node other, double) { candidates.push_back(other); });
    for (const Node member : std::span(clique).subspan(1)) {
      candidates = neighbours_among(member, candidates);
    }
    while (!candidates.empty()) {
      std::vector<Node> left;
      clique.push_back(candidates.front());
      for (const Node candidate : spread_sample(candidates, candidates_tried)) {
        std::vector<Node> shared = neighbours_among(candidate, candidates);
        const bool leaves_all = shared.size() + 1 == candidates.size();
        if (shared.size() > left.size()) {
          left = std::move(shared);
          clique.back() = candidate;
        }
        if (leaves_all) break;
      }
      candidates = std::move(left);
    }
    return clique;
  }

  UnexplainedCouplings& remainder_;
  std::vector<bool> marks_;
};

/// Each constraint to pick exactly one adds -P to its members' linear terms.
bool asks_for_exactly_one(const Qubo& qubo, const std::vector<Penalty>& groups) {
  std::vector<double> asked(qubo.linear.size());
  for (const Penalty& group : groups) {
    for (const auto& member : group.members) asked[member.variable] -= group.strength;
  }
  std::vector<double> shares;
  for (std::size_t k = 0; k < asked.size(); ++k) {
    if (asked[k] != 0) shares.push_back(qubo.linear[k] / asked[k]);
  }
  return median_of(std::move(shares)) > 0.5;
}

}  // namespace

std::vector<Penalty> clique_cover(const Qubo& qubo) {
  const double unit = qubo.is_symmetric ? 0 : overlap_unit(qubo);
  if (unit == 0) return {};
  UnexplainedCouplings remainder(qubo);
  GreedyCliques cliques(remainder);
  std::set<std::vector<Node>> seen;
  std::vector<Penalty> groups;
  const std::size_t most_groups = remainder.size() / 2;
  std::size_t largest = 0;
  bool is_cover = true;
  // Large cliques go first, so that no small one takes their pairs.
  for (const std::size_t least : {2 * telling_clique, telling_clique, telling_clique / 2, 2UL}) {
    if (least < telling_clique && groups.empty()) return {};
    const auto takes = [&](Node seed) {
      const std::vector<Node> clique = is_cover ? cliques.near(seed) : std::vector<Node>{};
      if (clique.size() < least) return false;
      // Constraints are far fewer than variables. Chance cliques are too small for that.
      largest = std::max(largest, clique.size());
      const bool on_course = groups.size() < telling_clique ||
                             largest * largest * most_groups >= qubo.couplings.weights.size();
      is_cover = seen.insert(clique).second && groups.size() < most_groups && on_course;
      Penalty& group = groups.emplace_back(Penalty{.strength = unit / 2, .counts = true});
      group.whole = group.overlaps = true;
      for (const Node member : clique) group.members.push_back({member});
      remainder.subtract(group);
      return true;
    };
    while (remainder.search(remainder.seeds(), takes)) {
    }
  }
  for (const Node row : remainder.seeds()) {
    remainder.for_each(row, [&](Node /*other*/, double /*value*/) { is_cover = false; });
  }
  if (!is_cover) return {};
  const bool at_most = !asks_for_exactly_one(qubo, groups);
  for (Penalty& group : groups) group.at_most = at_most;
  return groups;
}

}  // namespace fovea::constraints
