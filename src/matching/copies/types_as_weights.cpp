#include "matching/copies/types_as_weights.hpp"

#include <algorithm>
#include <map>
#include <string_view>

#include "fovea/core/comm.hpp"

namespace fovea::matching {
namespace {

using EdgesByName = std::map<std::string_view, std::int64_t>;

EdgesByName count_types(const Graph& graph) {
  std::vector<std::int64_t> edges(graph.types.names.size());
  for (const EdgeType type : graph.types.types) ++edges[type];
  all_reduce(graph.comm, std::span(edges), MPI_SUM);
  EdgesByName counts;
  for (std::size_t type = 0; type < edges.size(); ++type)
    counts[graph.types.names[type]] = edges[type];
  return counts;
}

Graph weighted_by_rank(const Graph& graph, const EdgesByName& counts) {
  std::vector<std::pair<std::string_view, std::int64_t>> order(counts.begin(), counts.end());
  std::ranges::stable_sort(order, std::greater{}, [](const auto& one) { return one.second; });
  std::map<std::string_view, double> rank_of_name;
  for (const auto& [name, edges] : order) rank_of_name.emplace(name, rank_of_name.size() + 1);
  const EdgeTypes& types = graph.types;
  std::vector<double> ranks(types.names.size());
  std::ranges::transform(types.names, ranks.begin(),
                         [&](const std::string& name) { return rank_of_name[name]; });

  Graph ranked{graph.comm, graph.rows, graph.directed, true, graph.offsets, graph.neighbours};
  ranked.weights.assign(graph.neighbours.size(), 1);
  for (std::size_t entry = 0; entry < ranked.weights.size(); ++entry) {
    for (auto k = types.offsets[entry]; k < types.offsets[entry + 1]; ++k)
      ranked.weights[entry] = std::max(ranked.weights[entry], ranks[types.types[k]]);
  }
  return ranked;
}

}  // namespace

std::array<Graph, 2> types_as_weights(const Graph& a, const Graph& b) {
  const EdgesByName in_a = count_types(a);
  const EdgesByName in_b = count_types(b);
  EdgesByName in_both = in_b;
  std::int64_t lead_of_namesakes = 0;
  for (const auto& [name, edges] : in_a) {
    in_both[name] += edges;
    lead_of_namesakes += in_b.contains(name) ? edges : -edges;
  }
  const bool share_names = lead_of_namesakes > 0;
  return {weighted_by_rank(a, share_names ? in_both : in_a),
          weighted_by_rank(b, share_names ? in_both : in_b)};
}

}  // namespace fovea::matching
