#include "matching/symmetry/walks.hpp"

#include <algorithm>

#include "matching/graph/components.hpp"
#include "matching/symmetry/colouring.hpp"

namespace fovea::matching {
namespace {

class BreadthFirstOrder {
 public:
  explicit BreadthFirstOrder(const Links& graph)
      : graph_(graph), looks_(node_signatures(graph, {})), place_(graph.size(), no_node) {}

  /// Breadth first from a node of least degree, which runs along a path from end to end.
  Walk walk(std::span<const Node> members) {
    look_around(members);
    const auto order = [this](Node node) {
      return std::tuple(graph_.degree(node), looks_[node], node);
    };
    Walk walk{{std::ranges::min(members, {}, order)}};
    place_[walk.nodes.front()] = 0;
    for (std::size_t next = 0; next < walk.nodes.size(); ++next) {
      const Node node = walk.nodes[next];
      const auto first_new = std::ssize(walk.nodes);
      for (const Node other : graph_[node]) {
        if (place_[other] == no_node) walk.nodes.push_back(other);
      }
      std::ranges::sort(walk.nodes.begin() + first_new, walk.nodes.end(), {}, order);
      for (auto k = first_new; k < std::ssize(walk.nodes); ++k) {
        place_[walk.nodes[k]] = static_cast<Node>(k);
      }
      describe(node, walk);
    }
    return walk;
  }

 private:
  /// Unlike the cells of a Colouring, these digests mean the same in another graph.
  void look_around(std::span<const Node> members) {
    constexpr std::size_t reach = 6;
    for (std::size_t round = 0; round < std::min(reach, members.size() / 2); ++round) {
      heard_.clear();
      for (const Node node : members) {
        std::uint64_t& sum = heard_.emplace_back(looks_[node]);
        for (const Node other : graph_[node]) sum += mix(looks_[other]);
      }
      for (std::size_t k = 0; k < members.size(); ++k) looks_[members[k]] = heard_[k];
    }
  }

  void describe(Node node, Walk& walk) const {
    walk.looks.push_back(looks_[node]);
    walk.links += graph_.degree(node);
    walk.form += keyed_bits(place_[node], std::bit_cast<std::uint32_t>(graph_.loop(node)));
    for (auto link = graph_.offsets[node]; link < graph_.offsets[node + 1]; ++link) {
      walk.form += keyed_bits(place_[node], place_[graph_.neighbours[link]],
                              link_signature(graph_.weight(link)));
    }
  }

  const Links& graph_;
  std::vector<std::uint64_t> looks_;
  std::vector<std::uint64_t> heard_;
  std::vector<Node> place_;
};

}  // namespace

std::vector<Walk> walk_components(const Links& graph, std::span<const Node> pinned) {
  constexpr Node large_graph = 1000;
  const Node largest = std::max(large_graph, graph.size() / 2);
  const Components components(graph);
  std::vector<char> is_held(graph.size());
  for (const Node node : pinned) is_held[components.root[node]] = 1;
  std::vector<Node> nodes;
  for (Node node = 0; node < graph.size(); ++node) {
    if (is_held[components.root[node]] == 0 && components.size_at(node) <= largest) {
      nodes.push_back(node);
    }
  }
  if (nodes.empty()) return {};
  std::ranges::stable_sort(nodes, {}, [&](Node node) { return components.root[node]; });
  BreadthFirstOrder walker(graph);
  std::vector<Walk> walks;
  for (std::size_t first = 0; first < nodes.size(); first += walks.back().nodes.size()) {
    walks.push_back(walker.walk(std::span(nodes).subspan(first, components.size_at(nodes[first]))));
  }
  std::ranges::stable_sort(walks, std::greater{}, &Walk::rank);
  return walks;
}

}  // namespace fovea::matching
