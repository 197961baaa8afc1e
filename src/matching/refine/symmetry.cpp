#include "matching/refine/symmetry.hpp"

#include <tsl/robin_map.h>

#include <bit>

#include "fovea/core/random.hpp"
#include "matching/refine/disjoint_sets.hpp"

namespace fovea::matching::refining {
namespace {

constexpr int most_colour_rounds = 32;
// A large connected piece of look-alike nodes is believed only for the few mirror images of a grid.
constexpr Node large_piece = 64;
constexpr Node most_mirror_images = 8;

using Colours = std::vector<std::uint64_t>;

Colours first_colours(const Side& side, bool has_bonus) {
  const LinkGraph& graph = *side.graph;
  Colours colours(side.size());
  for (Node node = 0; node < side.size(); ++node) {
    const bool unique = side.pinned[node] != 0 || (has_bonus && graph.bonus_keys.empty());
    const std::uint64_t key = graph.bonus_keys.empty() ? 0 : graph.bonus_keys[node];
    colours[node] = keyed_bits(unique ? node : no_node, key, side.degree(node),
                               std::bit_cast<std::uint32_t>(graph.loop(node)));
  }
  return colours;
}

std::uint64_t next_colour(const Side& side, const Colours& colours, Node node) {
  std::uint64_t around = 0;
  for (std::int64_t arc = side.offsets[node]; arc < side.offsets[node + 1]; ++arc) {
    const ArcKey key = side.arcs[arc].key;
    const std::uint64_t kind = std::bit_cast<std::uint32_t>(side.weight(arc));
    around += mix(colours[node_of(key)] + (kind << 1 | way_of(key)));
  }
  return keyed_bits(colours[node], around);
}

/// Groups `nodes` by colour, drops those that are alone, and returns the number of groups.
std::size_t group_by_colour(const Colours& colours, std::vector<Node>& nodes, Orbits& orbits) {
  tsl::robin_map<std::uint64_t, Node> leaders(2 * nodes.size());
  for (const Node node : nodes) {
    orbits.size[node] = 0;
    orbits.leader[node] = leaders.try_emplace(colours[node], node).first->second;
    ++orbits.size[orbits.leader[node]];
  }
  for (const Node node : nodes) orbits.size[node] = orbits.size[orbits.leader[node]];
  std::erase_if(nodes, [&](Node node) { return orbits.size[node] == 1; });
  return leaders.size();
}

/// Twins have the same neighbours, each other aside, and so are symmetric for certain.
bool is_twin_of_leader(const Side& side, const Orbits& orbits, Node node) {
  const Node leader = orbits.leader[node];
  return std::ranges::all_of(side[node], [&](const Arc& arc) {
    return node_of(arc.key) == leader || side.find(leader, arc.key) != nullptr;
  });
}

void disbelieve_large_pieces(const Side& side, const std::vector<Node>& alike, Orbits& orbits) {
  DisjointSets pieces(side.size());
  for (const Node node : alike) {
    for (const Arc& arc : side[node]) {
      if (orbits.size[node_of(arc.key)] > 1) pieces.unite(node, node_of(arc.key));
    }
  }
  std::vector<Node> piece_size(side.size());
  for (const Node node : alike) ++piece_size[pieces.root(node)];
  std::vector<char> doubted(side.size());
  for (const Node node : alike) {
    if (piece_size[pieces.root(node)] > large_piece && orbits.size[node] > most_mirror_images &&
        !is_twin_of_leader(side, orbits, node)) {
      doubted[orbits.leader[node]] = 1;
    }
  }
  for (const Node node : alike) {
    if (doubted[orbits.leader[node]] == 0) continue;
    orbits.leader[node] = node;
    orbits.size[node] = 1;
  }
}

}  // namespace

Orbits find_orbits(const Side& side, bool has_bonus) {
  Orbits orbits{std::vector<Node>(side.size()), std::vector<Node>(side.size())};
  Colours colours = first_colours(side, has_bonus);
  std::vector<Node> alike(side.size());
  std::iota(alike.begin(), alike.end(), 0);
  Colours next;
  std::size_t classes = 0;
  for (int round = 0; round < most_colour_rounds; ++round) {
    const std::size_t alone = colours.size() - alike.size();
    const std::size_t found = alone + group_by_colour(colours, alike, orbits);
    if (std::exchange(classes, found) == found) break;
    next.clear();
    for (const Node node : alike) next.push_back(next_colour(side, colours, node));
    for (std::size_t k = 0; k < alike.size(); ++k) colours[alike[k]] = next[k];
  }
  disbelieve_large_pieces(side, alike, orbits);
  return orbits;
}

}  // namespace fovea::matching::refining
