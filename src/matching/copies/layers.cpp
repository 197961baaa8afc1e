#include "matching/copies/layers.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>

#include "matching/task.hpp"

namespace fovea::matching {
namespace {

/// The last layer is for the types that have no counterpart.
constexpr int most_types = std::numeric_limits<Layers>::digits - 1;
constexpr Layers other_layer = 1 << most_types;

using TypeMap = std::array<Layers, most_types>;
/// The types of an arc of A, and those of its image.
using ConservedArc = std::array<Layers, 2>;

/// Beside the links of the whole graph, a bit for each type of the arc that leaves.
LargeVector<Layers> types_of_arcs(const Graph& graph, const Links& owned, const Links& whole) {
  std::vector<Layers> mine(owned.neighbours.size());
  for (Node row = 0; row < owned.size(); ++row) {
    for (auto entry = graph.offsets[row]; entry < graph.offsets[row + 1]; ++entry) {
      const std::int64_t link = owned.find(row, graph.neighbours[entry]);
      if (link < 0) continue;
      for (auto k = graph.types.offsets[entry]; k < graph.types.offsets[entry + 1]; ++k)
        mine[link] |= 1 << graph.types.types[k];
    }
  }
  const auto all = all_gather(graph.comm, mine);
  LargeVector<Layers> types(all.begin(), all.end());
  for (Node row = 0; row < whole.size() && graph.directed && !whole.directed; ++row) {
    for (auto link = whole.offsets[row]; link < whole.offsets[row + 1]; ++link)
      types[link] |= all[whole.find(whole.neighbours[link], row)];
  }
  return types;
}

/// Two types correspond if they meet clearly more often than independent ones would.
std::array<TypeMap, 2> layers_of_types(std::span<const ConservedArc> arcs) {
  constexpr double least_deviations = 3;
  using Types = Eigen::Matrix<double, most_types, 1>;
  const auto as_vector = [](Layers types) {
    return Types::NullaryExpr([=](Eigen::Index type) { return types >> type & 1; }).eval();
  };
  Types in_a = Types::Zero();
  Types in_b = Types::Zero();
  Eigen::Matrix<double, most_types, most_types> in_both = in_a * in_b.transpose();
  for (const auto [own, image] : arcs) {
    in_a += as_vector(own);
    in_b += as_vector(image);
    in_both += as_vector(own) * as_vector(image).transpose();
  }
  const auto count = static_cast<double>(arcs.size());
  std::array<TypeMap, 2> maps{};
  for (int x = 0; x < most_types; ++x) {
    for (int y = 0; y < most_types; ++y) {
      const double expected = in_a[x] * in_b[y] / count;
      const double variance = expected * (1 - in_a[x] / count) * (1 - in_b[y] / count);
      if (!(in_both(x, y) > expected + least_deviations * std::sqrt(variance) + 0.5)) continue;
      maps[0][x] = 1 << x;
      maps[1][y] |= 1 << x;
    }
  }
  return maps;
}

Layers layers_of(Layers types, const TypeMap& map) {
  Layers layers = 0;
  for (; types != 0; types &= types - 1) {
    const Layers own = map[std::countr_zero(types)];
    layers |= own == 0 ? other_layer : own;
  }
  return layers;
}

/// For any layers, the share of the arcs that have one of them.
std::array<double, layer_sets> shares_of(std::span<const Layers> arcs) {
  std::array<double, layer_sets> counts{};
  for (const Layers layers : arcs) ++counts[layers];
  const double all = static_cast<double>(arcs.size()) - counts[0];
  std::array<double, layer_sets> shares{};
  for (int present = 1; present < layer_sets; ++present) {
    for (int layers = 1; layers < layer_sets && counts[present] > 0; ++layers)
      shares[layers] += (layers & present) == 0 ? 0 : counts[present] / all;
  }
  return shares;
}

/// Cohen's kappa, drawn towards 0 where few arcs could have shown a difference.
float chance_of_keeping(std::span<const ConservedArc> arcs) {
  constexpr double prior_arcs = 2;
  double differing = 0;
  double by_chance = 0;
  std::vector<Layers> images(arcs.size());
  std::ranges::transform(arcs, images.begin(), [](ConservedArc arc) { return arc[1]; });
  const auto shares = shares_of(images);
  for (const auto [own, image] : arcs) {
    differing += (own & image) == 0 ? 1 : 0;
    by_chance += 1 - shares[own];
  }
  return static_cast<float>(1 - (differing + prior_arcs) / (by_chance + prior_arcs));
}

}  // namespace

LayerOdds::LayerOdds(const Links& graph) : if_not_shared_(std::log1p(-graph.layers.kept)) {
  const auto& [arcs, kept] = graph.layers;
  if (arcs.empty()) return;
  std::ranges::transform(shares_of(arcs), if_shared_.begin(), [kept = kept](double share) {
    return share == 0 ? 0 : static_cast<float>(std::log(1 - kept + kept / share));
  });
}

void add_layers(const Task& task, std::span<const Node> trusted, LocalProblem& whole) {
  const auto has_few_types = [](const Graph& graph) {
    return graph.types.names.size() > 1 && graph.types.names.size() <= most_types;
  };
  if (!has_few_types(task.graph_a) || !has_few_types(task.graph_b)) return;
  LargeVector<Layers> of_a = types_of_arcs(task.graph_a, task.a, whole.a);
  LargeVector<Layers> of_b = types_of_arcs(task.graph_b, task.b, whole.b);
  const Matching pairs = gather_pairs(task, trusted, Gather::to_all);
  std::vector<ConservedArc> arcs;
  for (Node row = 0; row < std::ssize(pairs); ++row) {
    if (pairs[row] == no_node) continue;
    for (auto link = whole.a.offsets[row]; link < whole.a.offsets[row + 1]; ++link) {
      const std::int64_t image = whole.b.find(pairs[row], pairs[whole.a.neighbours[link]]);
      if (image >= 0 && of_a[link] != 0 && of_b[image] != 0)
        arcs.push_back({of_a[link], of_b[image]});
    }
  }
  const auto [map_a, map_b] = layers_of_types(arcs);
  for (auto& [own, image] : arcs) {
    own = layers_of(own, map_a);
    image = layers_of(image, map_b);
  }
  const float kept = chance_of_keeping(arcs);
  if (kept <= 0) return;
  for (Layers& types : of_a) types = layers_of(types, map_a);
  for (Layers& types : of_b) types = layers_of(types, map_b);
  whole.a.layers = {ConstArray(std::move(of_a)), kept};
  whole.b.layers = {ConstArray(std::move(of_b)), kept};
  whole.bonus_without_types = [&task](Node row, Node column) {
    return task.clues.without_types(row, column);
  };
  // With a bonus that has no keys, nodes whose links are alike are not taken to be symmetric.
  if (!whole.bonus) whole.bonus = whole.bonus_without_types;
  whole.a.bonus_keys = whole.b.bonus_keys = {};
}

}  // namespace fovea::matching
