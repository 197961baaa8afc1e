#include "matching/symmetry/orbits.hpp"

#include "matching/graph/components.hpp"
#include "matching/symmetry/colouring.hpp"

namespace fovea::matching::refining {
namespace {

// A large connected piece of look-alike nodes is believed only for the few mirror images of a grid.
constexpr Node large_piece = 64;
constexpr Node most_mirror_images = 8;

std::vector<std::uint64_t> labels_on(const Side& side, bool has_bonus) {
  const Links& graph = *side.graph;
  std::vector<std::uint64_t> labels(side.size());
  for (Node node = 0; node < side.size(); ++node) {
    const bool unique = side.pinned[node] != 0 || (has_bonus && graph.bonus_keys.empty());
    labels[node] =
        keyed_bits(unique ? node : no_node, graph.bonus_keys.empty() ? 0 : graph.bonus_keys[node]);
  }
  return labels;
}

/// Twins have the same neighbours, each other aside, and so are symmetric for certain.
bool is_twin_of_leader(const Side& side, const Orbits& orbits, Node node) {
  const Node leader = orbits.leader[node];
  return std::ranges::all_of(side[node], [&](const Arc& arc) {
    return node_of(arc.key) == leader || side.find(leader, arc.key) != nullptr;
  });
}

void disbelieve_large_pieces(const Side& side, Orbits& orbits) {
  const Components pieces(*side.graph, [&](Node node) { return orbits.size[node] > 1; });
  std::vector<char> doubted(side.size());
  for (Node node = 0; node < side.size(); ++node) {
    if (orbits.size[node] > most_mirror_images && pieces.size_at(node) > large_piece &&
        !is_twin_of_leader(side, orbits, node)) {
      doubted[orbits.leader[node]] = 1;
    }
  }
  for (Node node = 0; node < side.size(); ++node) {
    if (doubted[orbits.leader[node]] == 0) continue;
    orbits.leader[node] = node;
    orbits.size[node] = 1;
  }
}

}  // namespace

Orbits find_orbits(const Side& side, bool has_bonus) {
  if (side.size() == 0) return {};
  Colouring colouring({side.graph});
  colouring.tag_all(0, node_signatures(*side.graph, labels_on(side, has_bonus)));
  std::ignore = colouring.refine();
  Orbits orbits{std::vector<Node>(side.size()), std::vector<Node>(side.size())};
  for (Node cell = 0; cell < colouring.cells(); ++cell) {
    const auto nodes = colouring.members(0, cell);
    const Node leader = std::ranges::min(nodes);
    for (const Node node : nodes) {
      orbits.leader[node] = leader;
      orbits.size[node] = static_cast<Node>(nodes.size());
    }
  }
  disbelieve_large_pieces(side, orbits);
  return orbits;
}

}  // namespace fovea::matching::refining
