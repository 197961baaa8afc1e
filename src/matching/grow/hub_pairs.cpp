#include "matching/grow/hub_pairs.hpp"

#include <algorithm>

namespace fovea::matching {
namespace {

std::uint64_t key_of_hubs(Node hub, Node other) {
  return static_cast<std::uint64_t>(std::min(hub, other)) << 32 | std::max(hub, other);
}

}  // namespace

HubPairs::HubPairs(const Links& graph) {
  // A node with more links has shorter lists to search, or is nearly a hub itself.
  constexpr Node most_links = 6;
  std::vector<bool> is_hub(graph.size());
  std::vector<std::uint8_t> hubs_at(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    if (graph.degree(node) < least_degree) continue;
    is_hub[node] = true;
    for (const Node other : graph[node]) ++hubs_at[other];
  }
  std::vector<std::pair<std::uint64_t, Node>> entries;
  for (Node node = 0; node < graph.size(); ++node) {
    if (hubs_at[node] < 2 || graph.degree(node) > most_links) continue;
    for (const Node hub : graph[node]) {
      for (const Node other : graph[node]) {
        if (hub < other && is_hub[hub] && is_hub[other])
          entries.emplace_back(key_of_hubs(hub, other), node);
      }
    }
  }
  std::ranges::sort(entries);
  for (const auto& [key, node] : entries) {
    keys_.push_back(key);
    neighbours_.push_back(node);
  }
}

std::span<const Node> HubPairs::shared_by(Node hub, Node other) const {
  const auto found = entries_with(keys_, key_of_hubs(hub, other), std::identity{});
  return std::span(neighbours_).subspan(found.data() - keys_.data(), found.size());
}

}  // namespace fovea::matching
