#include "matching/start/packing.hpp"

#include <algorithm>
#include <array>

#include "matching/events.hpp"
#include "matching/graph/sorted.hpp"
#include "matching/symmetry/walks.hpp"

namespace fovea::matching {
namespace {

std::span<const Walk> copies_of(const Walk& walk, std::span<const Walk> walks) {
  return {std::ranges::lower_bound(walks, walk.rank(), std::greater{}, &Walk::rank),
          std::ranges::upper_bound(walks, walk.rank(), std::greater{}, &Walk::rank)};
}

/// How seldom components from one size to twice that are copies by chance, as one graph shows of
/// itself.
class Originality {
 public:
  explicit Originality(std::span<const Walk> walks) : walks_(walks) {
    for (const Walk& walk : walks)
      singles_before_.push_back(singles_before_.back() +
                                (copies_of(walk, walks).size() == 1 ? 1 : 0));
  }
  /// @param prior Components of either kind that are supposed before counting.
  [[nodiscard]] float of(const Walk& walk, float prior) const {
    const auto at_least = [&](std::size_t size) {
      return std::ranges::partition_point(
                 walks_, [=](const Walk& one) { return one.nodes.size() >= size; }) -
             walks_.begin();
    };
    const auto first = at_least(2 * walk.nodes.size());
    const auto last = at_least(walk.nodes.size());
    return (static_cast<float>(singles_before_[last] - singles_before_[first]) + prior) /
           (static_cast<float>(last - first) + 2 * prior);
  }

 private:
  std::span<const Walk> walks_;
  std::vector<Node> singles_before_{0};
};

/// Gives the rows of `walk` the nodes of `copy`. @param chance That the two are partners.
void pair_copies(const Walk& walk, const Walk& copy, float chance, Packing& packing) {
  auto looks = walk.looks;
  std::ranges::sort(looks);
  for (std::size_t k = 0; k < walk.nodes.size(); ++k) {
    const auto alike = entries_with(looks, walk.looks[k], std::identity{}).size();
    packing.pairs[walk.nodes[k]] = copy.nodes[k];
    packing.confidence[walk.nodes[k]] = chance / static_cast<float>(alike);
  }
}

Packing all_copies(Node rows, std::span<const Walk> of_a, std::span<const Walk> of_b) {
  Packing packing{Matching(rows, no_node), std::vector<float>(rows)};
  const Originality originality(of_a);
  for (auto rest = of_a; !rest.empty();) {
    const auto here = copies_of(rest.front(), rest);
    const auto there = copies_of(rest.front(), of_b);
    const float chance =
        originality.of(rest.front(), 1) / static_cast<float>(std::max(here.size(), there.size()));
    for (std::size_t k = 0; k < std::min(here.size(), there.size()); ++k) {
      pair_copies(here[k], there[k], chance, packing);
    }
    rest = rest.subspan(here.size());
  }
  return packing;
}

/// The nodes of the components in which none is paired, one after another.
template <class IsPaired>
std::vector<Node> left_over(std::span<const Walk> walks, IsPaired is_paired) {
  std::vector<Node> nodes;
  for (const Walk& walk : walks) {
    if (std::ranges::any_of(walk.nodes, is_paired)) continue;
    nodes.insert(nodes.end(), walk.nodes.begin(), walk.nodes.end());
  }
  return nodes;
}

/// Of A, and of B.
std::array<std::vector<Node>, 2> pinned_nodes(const LocalProblem& problem) {
  std::array<std::vector<Node>, 2> pinned;
  for (Node row = 0; row < std::ssize(problem.pinned); ++row) {
    if (problem.pinned[row] == no_node) continue;
    pinned[0].push_back(row);
    pinned[1].push_back(problem.pinned[row]);
  }
  return pinned;
}

}  // namespace

std::vector<float> originality_of_rows(const LocalProblem& problem) {
  const auto walks = walk_components(problem.a, pinned_nodes(problem)[0]);
  const Originality originality(walks);
  std::vector<float> shares(problem.a.size(), 1);
  for (const Walk& walk : walks) {
    for (const Node row : walk.nodes) shares[row] = std::max(originality.of(walk, 0), 0.5F);
  }
  return shares;
}

Packing pack_components(const LocalProblem& problem, const Matching& start) {
  const auto event = events().guesses.time();
  const auto pinned = pinned_nodes(problem);
  const auto of_a = walk_components(problem.a, pinned[0]);
  const auto of_b = walk_components(problem.b, pinned[1]);
  Packing packing = all_copies(problem.a.size(), of_a, of_b);
  Matching& pairs = packing.pairs;

  std::vector<char> is_taken(problem.b.size());
  for (const Node column : pairs) {
    if (column != no_node) is_taken[column] = 1;
  }
  for (std::size_t row = 0; row < start.size(); ++row) {
    if (pairs[row] != no_node || start[row] == no_node || is_taken[start[row]] != 0) continue;
    pairs[row] = start[row];
    is_taken[start[row]] = 1;
  }
  const auto rows = left_over(of_a, [&](Node row) { return pairs[row] != no_node; });
  const auto columns = left_over(of_b, [&](Node column) { return is_taken[column] != 0; });
  for (std::size_t k = 0; k < std::min(rows.size(), columns.size()); ++k) {
    pairs[rows[k]] = columns[k];
  }
  return packing;
}

}  // namespace fovea::matching
