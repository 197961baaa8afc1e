#include "matching/generate/parent.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "matching/generate/shuffle.hpp"

namespace fovea::matching {
namespace {

struct ModelSize {
  Node nodes;
  double degree;
  std::uint64_t key;

  [[nodiscard]] std::int64_t edges() const { return std::llround(nodes * degree / 2); }
  [[nodiscard]] Random stream(std::int64_t draw) const { return Random(key + draw); }
};

/// Both ends of every edge are drawn by `pick`.
template <class Pick>
ParentGraph independent_ends(ModelSize size, Pick pick) {
  return {size.nodes, size.edges(), [=](std::int64_t draw) {
            Random random = size.stream(draw);
            return Edge{pick(random), pick(random)};
          }};
}

/// Node i has weight (i + 10)^(-2/3), whose integral is inverted by a cube.
ParentGraph power_law_graph(ModelSize size) {
  constexpr double rank_offset = 9.5;
  const double low = std::cbrt(rank_offset);
  const double high = std::cbrt(rank_offset + size.nodes);
  return independent_ends(size, [=](Random& random) {
    const double root = random.uniform(low, high);
    return std::min(static_cast<Node>(root * root * root - rank_offset), size.nodes - 1);
  });
}

ParentGraph small_world_graph(ModelSize size) {
  constexpr double rewired_share = 0.1;
  const auto reach = std::max<std::int64_t>(1, std::llround(size.degree) / 2);
  return {size.nodes, size.nodes * reach, [=](std::int64_t draw) {
            Random random = size.stream(draw);
            const auto near = static_cast<Node>(draw / reach);
            const auto far = static_cast<Node>((near + 1 + draw % reach) % size.nodes);
            return Edge{near, random.uniform() < rewired_share ? random.below(size.nodes) : far};
          }};
}

/// Each node has an edge to the right, one down, and perhaps a diagonal of the cell between them.
ParentGraph lattice_graph(ModelSize size, bool diagonals) {
  const auto width = static_cast<std::int64_t>(std::ceil(std::sqrt(size.nodes)));
  const std::int64_t kinds = diagonals ? 3 : 2;
  return {size.nodes, size.nodes * kinds, [=](std::int64_t draw) {
            const std::int64_t node = draw / kinds;
            const bool down = draw % kinds == 0;
            const bool diagonal = draw % kinds == 2;
            if (!down && (node + 1) % width == 0) return ParentGraph::no_edge;
            const bool rising = diagonal && size.stream(draw).below(2) == 0;
            const std::int64_t from = rising ? node + 1 : node;
            const std::int64_t to =
                node + (down || diagonal ? width : 0) + (down || rising ? 0 : 1);
            if (to >= size.nodes) return ParentGraph::no_edge;
            return Edge{static_cast<Node>(from), static_cast<Node>(to)};
          }};
}

/// Degrees are skewed, and half of the arcs stay inside one of eight interleaved regions.
ParentGraph connectome_graph(ModelSize size) {
  constexpr Node region_count = 8;
  const auto pick = [=](Random& random) {
    const double share = random.uniform();
    return static_cast<Node>(share * std::sqrt(share) * size.nodes);
  };
  return {size.nodes, size.edges(), [=](std::int64_t draw) {
            Random random = size.stream(draw);
            Edge edge{pick(random), pick(random)};
            if (random.below(2) == 0) edge.to += edge.from % region_count - edge.to % region_count;
            return edge.to < size.nodes ? edge : ParentGraph::no_edge;
          }};
}

/// A random lift of a clique: every two of degree + 1 equal groups get a random perfect matching.
ParentGraph regular_graph(ModelSize size) {
  const std::int64_t groups = std::max<std::int64_t>(1, std::llround(size.degree)) + 1;
  const auto members = static_cast<Node>((size.nodes + groups - 1) / groups);
  if (groups * members > std::numeric_limits<Node>::max()) throw InputError("too many nodes");
  return {static_cast<Node>(groups * members), groups * groups * members, [=](std::int64_t draw) {
            const auto one = static_cast<Node>(draw % groups);
            const auto other = static_cast<Node>(draw / groups % groups);
            const auto member = static_cast<Node>(draw / groups / groups);
            if (one >= other) return ParentGraph::no_edge;
            const NodeShuffle partner(members, keyed_bits(size.key, one, other));
            return Edge{one * members + member, other * members + partner(member)};
          }};
}

/// Node i + 1 hangs from `parent_of(i + 1)`.
template <class ParentOf>
ParentGraph tree_graph(ModelSize size, ParentOf parent_of) {
  return {size.nodes, size.nodes - 1, [=](std::int64_t draw) {
            const auto child = static_cast<Node>(draw + 1);
            return Edge{parent_of(child), child};
          }};
}

ParentGraph hub_graph(ModelSize size) {
  return {size.nodes, size.nodes - 1 + size.edges(), [=](std::int64_t draw) {
            if (draw < size.nodes - 1) return Edge{0, static_cast<Node>(draw + 1)};
            Random random = size.stream(draw);
            return Edge{random.below(size.nodes), random.below(size.nodes)};
          }};
}

ParentGraph clique_graph(ModelSize size) {
  return {size.nodes, std::int64_t{size.nodes} * (size.nodes / 2), [=](std::int64_t draw) {
            const std::int64_t node = draw % size.nodes;
            const auto other = static_cast<Node>((node + 1 + draw / size.nodes) % size.nodes);
            return Edge{std::min(static_cast<Node>(node), other),
                        std::max(static_cast<Node>(node), other)};
          }};
}

/// Each run of six nodes is one component or is cut in two. A node joins an earlier one of its
/// part, and sometimes a second.
ParentGraph components_graph(ModelSize size) {
  constexpr Node run_length = 6;
  return {size.nodes, std::int64_t{size.nodes} * 2, [=](std::int64_t draw) {
            const auto node = static_cast<Node>(draw / 2);
            const Node run = node - node % run_length;
            const Node cut =
                1 + size.stream(-1 - run).below(run_length - 2);  // 1 stands for no cut.
            const Node first = cut > 1 && node - run >= cut ? run + cut : run;
            Random random = size.stream(draw);
            if (node == first || (draw % 2 == 1 && random.below(2) == 0))
              return ParentGraph::no_edge;
            return Edge{first + random.below(node - first), node};
          }};
}

ParentGraph model_graph(GraphModel model, ModelSize size) {
  switch (model) {
    case GraphModel::er:
      return independent_ends(size, [=](Random& random) { return random.below(size.nodes); });
    case GraphModel::power_law:
      return power_law_graph(size);
    case GraphModel::small_world:
      return small_world_graph(size);
    case GraphModel::mesh:
    case GraphModel::grid:
      return lattice_graph(size, model == GraphModel::mesh);
    case GraphModel::connectome:
      return connectome_graph(size);
    case GraphModel::regular:
      return regular_graph(size);
    case GraphModel::tree:
      return tree_graph(size, [=](Node child) { return size.stream(child).below(child); });
    case GraphModel::path:
      return tree_graph(size, [](Node child) { return child - 1; });
    case GraphModel::star:
      return tree_graph(size, [](Node /*child*/) { return 0; });
    case GraphModel::hub:
      return hub_graph(size);
    case GraphModel::clique:
      return clique_graph(size);
    case GraphModel::components:
      break;
  }
  return components_graph(size);
}

/// Whole numbers from 1 with a Pareto tail, like counts of synapses.
double heavy_tailed_weight(std::uint64_t bits) {
  constexpr double tail_exponent = 1.3;
  constexpr double heaviest_weight = 2000;
  return std::min(std::floor(std::pow(unit_interval(bits), -1 / tail_exponent)), heaviest_weight);
}

ParentGraph given_graph(const Graph& distributed) {
  const auto graph = std::make_shared<const Graph>(replicate(distributed));
  ParentGraph parent{graph->nodes(), graph->offsets.back(), [graph](std::int64_t entry) {
                       const auto after = std::ranges::upper_bound(graph->offsets, entry);
                       const Edge edge{static_cast<Node>(after - graph->offsets.begin() - 1),
                                       graph->neighbours[entry]};
                       return graph->directed || edge.from <= edge.to ? edge : ParentGraph::no_edge;
                     }};
  parent.directed = graph->directed;
  parent.keeps_loops = true;
  if (graph->weighted) {
    parent.weight = [graph](Edge edge) {
      const auto row = graph->neighbours_of(edge.from);
      return graph->weight(graph->offsets[edge.from] +
                           (std::ranges::lower_bound(row, edge.to) - row.begin()));
    };
  }
  return parent;
}

}  // namespace

ParentGraph make_parent(const PairOptions& options) {
  if (options.parent != nullptr) {
    ParentGraph parent = given_graph(*options.parent);
    parent.weight_noise = options.weight_noise.value_or(0);
    return parent;
  }
  const bool brain = options.model == GraphModel::connectome;
  const Node nodes = options.nodes.value_or(brain ? 20'000 : 10'000);
  const double degree = options.degree.value_or(std::min(brain ? 340.0 : 10.0, nodes - 1.0));
  if (nodes < 2 || !(degree > 0) || degree >= nodes) {
    throw InputError(fmt::format("no graph of {} nodes has mean degree {}", nodes, degree));
  }
  const std::uint64_t key = keyed_bits(options.seed);
  ParentGraph parent = model_graph(options.model, {nodes, degree, key});
  parent.directed = brain || options.directed;
  parent.weight_noise = options.weight_noise.value_or(brain ? 0.3 : 0);
  if (brain || options.weighted) {
    parent.weight = [key](Edge edge) {
      return heavy_tailed_weight(keyed_bits(key, edge.from, edge.to));
    };
  }
  return parent;
}

}  // namespace fovea::matching
