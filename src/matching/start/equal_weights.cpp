#include "matching/start/equal_weights.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "matching/graph/sorted.hpp"

namespace fovea::matching {
namespace {

struct WeightedLink {
  float weight;
  Node from;
  Node to;
  auto operator<=>(const WeightedLink&) const = default;  // NOLINT(modernize-use-nullptr)
};

float total_weight(LinkWeights weights) { return weights.out + weights.in; }

std::vector<WeightedLink> links_by_weight(const Links& graph) {
  std::vector<WeightedLink> links;
  for (Node node = 0; node < graph.size(); ++node) {
    for (auto link = graph.offsets[node]; link < graph.offsets[node + 1]; ++link) {
      const Node other = graph.neighbours[link];
      if (other < node) links.push_back({total_weight(graph.weights[link]), node, other});
    }
  }
  std::ranges::sort(links);
  return links;
}

/// The link of about this weight, unless another has the same.
const WeightedLink* nearest_link(std::span<const WeightedLink> links, float weight) {
  auto at = std::ranges::lower_bound(links, weight, {}, &WeightedLink::weight);
  if (at == links.end() || (at != links.begin() && weight - at[-1].weight < at->weight - weight)) {
    --at;
  }
  return entries_with(links, at->weight, &WeightedLink::weight).size() == 1 ? &*at : nullptr;
}

}  // namespace

Matching pair_by_equal_weights(const LocalProblem& problem) {
  constexpr std::size_t most_ends = 1 << 20;
  constexpr int fewest_votes = 3;
  const Links& a = problem.a;
  const Links& b = problem.b;
  if (a.weights.empty() || b.weights.empty() || a.weights.size() + b.weights.size() > most_ends) {
    return {};
  }
  const auto links = links_by_weight(b);
  Matching pairs(a.size(), no_node);
  std::vector<char> is_taken(b.size());
  Node paired = 0;
  std::vector<Node> voted;
  for (Node row = 0; row < a.size(); ++row) {
    voted.clear();
    for (auto link = a.offsets[row]; link < a.offsets[row + 1]; ++link) {
      if (const WeightedLink* image = nearest_link(links, total_weight(a.weights[link]))) {
        voted.insert(voted.end(), {image->from, image->to});
      }
    }
    std::ranges::sort(voted);
    std::ptrdiff_t most = 0;
    Node best = no_node;
    for (auto first = voted.begin(); first != voted.end();) {
      const auto last = std::upper_bound(first, voted.end(), *first);
      if (last - first > most) std::tie(most, best) = std::pair(last - first, *first);
      first = last;
    }
    if (most < fewest_votes || 2 * most <= std::min(a.degree(row), b.degree(best))) continue;
    if (std::exchange(is_taken[best], 1) != 0) continue;
    pairs[row] = best;
    ++paired;
  }
  return 2 * paired >= std::min(a.size(), b.size()) ? pairs : Matching{};
}

}  // namespace fovea::matching
