#include "matching/refine/background.hpp"

#include <cmath>
#include <numeric>

namespace fovea::matching::refining {
namespace {

constexpr std::size_t triangle_probes = 24;  // neighbours of a link's end that are tried
constexpr double classes_per_spread = 2;
constexpr double least_class_share = 0.02;

/// How many of `around` are marked as beside `node`, from a sample if they are many.
double common_neighbours(std::span<const Node> around, const std::vector<Node>& beside, Node node) {
  const std::size_t stride = (around.size() + triangle_probes - 1) / triangle_probes;
  std::size_t found = 0;
  for (std::size_t k = 0; k < around.size(); k += stride)
    found += beside[around[k]] == node ? 1 : 0;
  return static_cast<double>(found * stride);
}

}  // namespace

float compress_weight(float weight, double unit) {
  const auto size = static_cast<float>(std::min(std::abs(weight) / unit, 1e18));
  return std::copysign(std::log(size + std::sqrt(1 + size * size)), weight);
}

Background::Background(const Side& side, bool directed) : graph(side.graph) {
  if (directed && !side.arcs.empty()) {
    arcs_per_link =
        static_cast<double>(side.arcs.size()) / static_cast<double>(2 * graph->offsets.back());
  }
  const auto loops = std::ranges::count_if(graph->loops, [](float loop) { return loop != 0; });
  loop_surprise = std::log((side.size() + 1.0) / (static_cast<double>(loops) + 1));
  measure_surprise(side, directed);
  measure_weights(side);
  measure_degrees(side);
}

double Background::chance_odds(Node from, Node to) const {
  const auto links = static_cast<double>(std::max(graph->whole_links, graph->offsets.back()));
  return arcs_per_link * graph->whole_degree(from) * graph->whole_degree(to) / links;
}

double Background::plain_surprise(Node from, Node to) const {
  return std::log(static_cast<float>(1 + 1 / chance_odds(from, to)));
}

void Background::measure_surprise(const Side& side, bool directed) {
  surprise.resize(side.arcs.size());
  std::vector<Node> beside(side.size(), no_node);
  for (Node node = 0; node < side.size(); ++node) {
    for (const Node other : (*graph)[node]) beside[other] = node;
    for (const Arc& arc : side[node]) {
      // Each link is measured from its larger end, so hubs are never searched.
      const Node other = node_of(arc.key);
      if (std::pair(graph->degree(other), other) > std::pair(graph->degree(node), node)) continue;
      const double common = common_neighbours((*graph)[other], beside, node);
      const double closure =
          common * common / graph->whole_degree(node) / graph->whole_degree(other);
      const auto value = std::log(
          static_cast<float>(1 + 1 / (chance_odds(node, other) + arcs_per_link * closure)));
      const Arc* mirror = side.find(other, arc_key(node, directed ? way_of(arc.key) ^ 1 : 0));
      surprise[side.index_of(arc)] = surprise[side.index_of(*mirror)] = value;
      mean_surprise += 2 * value / static_cast<double>(side.arcs.size());
    }
  }
}

void Background::measure_weights(const Side& side) {
  if (side.weights.empty()) return;
  std::vector<float> sample;
  for (std::size_t arc = 0; arc < side.weights.size();
       arc += 1 + side.weights.size() / arcs_to_fit) {
    sample.push_back(side.weights[arc]);
  }
  const auto count = static_cast<double>(sample.size());
  const auto mean = [&](auto function) {
    return std::transform_reduce(sample.begin(), sample.end(), 0.0, std::plus{}, function) / count;
  };
  typical_weight = std::exp(mean([](double weight) { return std::log(std::abs(weight)); }));
  const auto compressed = [&](float weight) {
    return double{compress_weight(weight, typical_weight)};
  };
  if (compressed(std::ranges::min(sample)) == compressed(std::ranges::max(sample))) return;
  centre = mean(compressed);
  spread = std::sqrt(mean([&](float weight) { return std::pow(compressed(weight) - centre, 2); }));
  for (const float weight : side.weights)
    by_weight.push_back(static_cast<std::uint8_t>(weight_class(weight)));
  for (const float weight : sample) density[weight_class(weight)] += 1 / count;
  for (double& share : density)
    share = std::max(share, least_class_share) * classes_per_spread / spread;
}

void Background::measure_degrees(const Side& side) {
  degree_roots.resize(side.size());
  for (Node node = 0; node < side.size(); ++node) {
    for (const Arc& arc : side[node]) ++degree_roots[node][way_of(arc.key)];
    for (float& sum : degree_roots[node]) sum = std::sqrt(sum);
  }
}

int Background::weight_class(float weight) const {
  if (spread == 0) return 0;
  const double place =
      (compress_weight(weight, typical_weight) - centre) / spread * classes_per_spread;
  return static_cast<int>(std::clamp(place + arc_classes / 2.0, 0.0, arc_classes - 1.0));
}

}  // namespace fovea::matching::refining
