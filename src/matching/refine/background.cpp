#include "matching/refine/background.hpp"

#include <cmath>

namespace fovea::matching::refining {
namespace {

/// How many of `around` are marked as beside `node`, from a sample if they are many.
float common_neighbours(std::span<const Node> around, const std::vector<Node>& beside, Node node) {
  constexpr std::size_t probes = 24;
  const std::size_t stride = (around.size() + probes - 1) / probes;
  std::size_t found = 0;
  for (std::size_t k = 0; k < around.size(); k += stride)
    found += beside[around[k]] == node ? 1 : 0;
  return static_cast<float>(found * stride);
}

}  // namespace

Background::Background(const Side& side)
    : weights(*side.graph), layers(*side.graph), degrees(side.size()), graph_(side.graph) {
  const auto ends = static_cast<float>(graph_->offsets.back());
  if (graph_->directed && ends > 0)
    arcs_per_link_ = static_cast<float>(side.arcs.size()) / (2 * ends);
  per_end_ = arcs_per_link_ / std::max({1.0F, ends, static_cast<float>(graph_->whole_links)});
  const auto loops = std::ranges::count_if(graph_->loops, [](float loop) { return loop != 0; });
  chance_of_loop = static_cast<float>(loops + 1) / static_cast<float>(side.size() + 1);
  measure_chances(side);
  if (graph_->directed) measure_redundancy(side);
  for (const float weight : side.weights) {
    weight_class_.push_back(
        static_cast<std::uint8_t>(WeightScale::class_of(weights.standard_score(weight))));
  }
  for (Node node = 0; node < side.size(); ++node) {
    for (const Arc& arc : side[node]) ++degrees[node][way_of(arc.key)];
  }
}

/// With c common neighbours, closure adds c^2 / (d d') to the odds.
void Background::measure_chances(const Side& side) {
  chance.resize(side.arcs.size());
  std::vector<Node> beside(side.size(), no_node);
  // Nodes take their turns in order, so each list is passed once to find the arcs that come back.
  std::vector<std::int64_t> back(side.offsets.begin(), side.offsets.end());
  for (Node node = 0; node < side.size(); ++node) {
    for (const Node other : (*graph_)[node]) beside[other] = node;
    for (const Arc& arc : side[node]) {
      // Each link is measured from its larger end, so hubs are never searched.
      const Node other = node_of(arc.key);
      const std::int64_t mirror = back[other]++;
      if (std::pair(graph_->degree(other), other) > std::pair(graph_->degree(node), node)) continue;
      const float common = common_neighbours((*graph_)[other], beside, node);
      const float closure = common * common / static_cast<float>(graph_->whole_degree(node)) /
                            static_cast<float>(graph_->whole_degree(other));
      chance[side.index_of(arc)] = chance[mirror] =
          by_degrees(node, other) + arcs_per_link_ * closure;
    }
  }
  double logs = 0;
  double count = 0;
  for (std::size_t arc = 0; arc < chance.size(); arc += 1 + chance.size() / arcs_to_fit, ++count)
    logs += std::log(chance[arc]);
  typical_chance = static_cast<float>(std::exp(logs / std::max(1.0, count)));
}

/// If the share r of a layer's arcs are reciprocated, two such arcs count as 2 - r. So an edge that
/// is listed both ways counts once.
void Background::measure_redundancy(const Side& side) {
  redundancy_.resize(side.arcs.size());
  std::array<double, layer_sets> all{};
  std::array<double, layer_sets> reciprocated{};
  for (Node node = 0; node < side.size(); ++node) {
    for (const Arc& arc : side[node]) {
      const Arc* reverse = side.find(node, arc.key ^ 1);
      ++all[arc.layers];
      if (reverse == nullptr || (reverse->layers & arc.layers) == 0) continue;
      ++reciprocated[arc.layers];
      redundancy_[side.index_of(arc)] = 0.5F;
    }
  }
  for (const Arc& arc : side.arcs)
    redundancy_[side.index_of(arc)] *=
        static_cast<float>(reciprocated[arc.layers] / all[arc.layers]);
}

}  // namespace fovea::matching::refining
