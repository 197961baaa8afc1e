#include "fovea/core/graph_assembly.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/listed_rows.hpp"
#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"

namespace fovea {
namespace {

/// The listings of a pair in one direction.
struct Listings {
  std::int64_t count = 0;
  double weight = 0;
};

/// All listings of one pair under one type, seen from the row of one of its ends.
struct ListedPair {
  Node neighbour = 0;
  EdgeType type = 0;
  Listings out;
  Listings in;
};

double combined(double first, double second, Repeats repeats) {
  return repeats == Repeats::sum ? first + second : std::max(first, second);
}

Node neighbour_at(const Graph& listed, std::int64_t entry) {
  return static_cast<Node>(static_cast<Listed>(listed.neighbours[entry]) >> 1);
}

EdgeType type_at(const LargeVector<EdgeType>& types, std::int64_t entry) {
  return types.empty() ? 0 : types[entry];
}

/// Takes the pair that starts at `entry`, and moves `entry` past it.
ListedPair take_pair(const Graph& listed, std::int64_t& entry, std::int64_t row_end,
                     Repeats repeats) {
  const auto& types = listed.types.types;
  ListedPair pair{.neighbour = neighbour_at(listed, entry), .type = type_at(types, entry)};
  for (; entry < row_end && neighbour_at(listed, entry) == pair.neighbour &&
         type_at(types, entry) == pair.type;
       ++entry) {
    Listings& side = (listed.neighbours[entry] & 1) == 0 ? pair.out : pair.in;
    const double weight = listed.weight(entry);
    const bool merges = side.count++ > 0 && listed.weighted;
    side.weight = merges ? combined(side.weight, weight, repeats) : weight;
  }
  return pair;
}

void record(EdgeCensus::Finding& finding, Edge edge, std::int64_t times = 1) {
  if (finding.count == 0) finding.example = edge;
  finding.count += times;
}

EdgeCensus::Finding over_all_ranks(MPI_Comm comm, const EdgeCensus::Finding& mine) {
  EdgeCensus::Finding total;
  for (const auto& part : gather_each(comm, mine)) record(total, part.example, part.count);
  return total;
}

void record_pair(EdgeCensus& census, Node node, const ListedPair& pair) {
  const Edge edge{node, pair.neighbour};
  if (pair.out.count > 1) record(census.repeats, edge, pair.out.count - 1);
  if (pair.in.count == 0 && node != edge.to) record(census.one_way, edge);
  if (pair.out.count == 0 || pair.in.count == 0 || node > edge.to) return;
  record(census.mirrored, edge);
  if (pair.out.weight != pair.in.weight) record(census.unequal, edge);
}

/// Whether no row holds a neighbour twice, as in most files. Much faster than a census.
bool listed_once(const Graph& listed) {
  std::int64_t equal = 0;
  for (std::size_t k = 1; k < listed.neighbours.size(); ++k) {
    equal += (listed.neighbours[k - 1] | 1) == (listed.neighbours[k] | 1) ? 1 : 0;
  }
  for (Node row = 0; row < listed.rows.owned(); ++row) {
    const std::int64_t first = listed.offsets[row];
    if (first == 0 || listed.degree(row) == 0) continue;
    equal -= neighbour_at(listed, first - 1) == neighbour_at(listed, first) ? 1 : 0;
  }
  return !any_rank(listed.comm, equal > 0);
}

EdgeCensus census_of_single_listings(MPI_Comm comm, const EdgeList& list) {
  EdgeCensus census;
  const auto is_loop = [](Edge edge) { return edge.from == edge.to; };
  const std::int64_t loops = std::ranges::count_if(list.edges, is_loop);
  if (loops < std::ssize(list.edges)) {
    record(census.one_way, *std::ranges::find_if_not(list.edges, is_loop),
           std::ssize(list.edges) - loops);
  }
  census.one_way = over_all_ranks(comm, census.one_way);
  census.loops = all_sum(comm, loops);
  return census;
}

EdgeCensus take_census(const Graph& listed, const EdgeList& list, Repeats repeats) {
  EdgeCensus census;
  EdgeType repeated_type = 0;
  for (Node row = 0; row < listed.rows.owned(); ++row) {
    const std::int64_t end = listed.offsets[row + 1];
    const Node node = listed.rows.first() + row;
    bool has_loop = false;
    for (std::int64_t entry = listed.offsets[row]; entry < end;) {
      const ListedPair pair = take_pair(listed, entry, end, repeats);
      if (census.repeats.count == 0) repeated_type = pair.type;
      has_loop = has_loop || pair.neighbour == node;
      record_pair(census, node, pair);
    }
    census.loops += has_loop ? 1 : 0;
  }
  const int first_with_repeats = all_min(
      listed.comm, census.repeats.count > 0 ? rank_of(listed.comm) : size_of(listed.comm) - 1);
  broadcast(listed.comm, repeated_type, first_with_repeats);
  for (auto* finding : {&census.repeats, &census.mirrored, &census.unequal, &census.one_way}) {
    *finding = over_all_ranks(listed.comm, *finding);
  }
  census.loops = all_sum(listed.comm, census.loops);
  if (census.repeats.count == 0) return census;
  const Edge example = census.repeats.example;
  for (std::size_t k = 0; k < list.edges.size() && census.repeat_places.size() < 2; ++k) {
    const Edge edge = list.edges[k];
    if (edge.from != example.from || edge.to != example.to) continue;
    if (type_at(list.types, k) == repeated_type) census.repeat_places.push_back(k);
  }
  return census;
}

bool shows_direction(const EdgeCensus& census, Mirrors mirrors) {
  if (mirrors == Mirrors::directed_if_unequal) return census.unequal.count > 0;
  return mirrors == Mirrors::directed_unless_all && census.unequal.count + census.one_way.count > 0;
}

double merged_weight(const ListedPair& pair, bool combines_mirrors, Repeats repeats) {
  if (pair.out.count == 0) return pair.in.weight;
  if (pair.in.count == 0 || !combines_mirrors) return pair.out.weight;
  return combined(pair.out.weight, pair.in.weight, repeats);
}

/// Leaves one entry for each pair and type, in place.
void merge_listings(Graph& graph, bool combines_mirrors, Repeats repeats) {
  std::int64_t kept = 0;
  std::int64_t entry = 0;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    for (const std::int64_t end = graph.offsets[row + 1]; entry < end;) {
      const ListedPair pair = take_pair(graph, entry, end, repeats);
      if (graph.directed && pair.out.count == 0) continue;
      if (graph.weighted) graph.weights[kept] = merged_weight(pair, combines_mirrors, repeats);
      if (graph.typed()) graph.types.types[kept] = pair.type;
      graph.neighbours[kept++] = pair.neighbour;
    }
    graph.offsets[row + 1] = kept;
  }
  graph.neighbours.resize(kept);
  graph.neighbours.shrink_to_fit();
  graph.weights.resize(graph.weighted ? kept : 0);
  graph.weights.shrink_to_fit();
  graph.types.types.resize(graph.typed() ? kept : 0);
}

/// Makes one entry of those that join two nodes under different types.
void join_types(Graph& graph) {
  EdgeTypes& types = graph.types;
  types.weights = graph.weights;
  types.offsets.reserve(graph.neighbours.size() + 1);
  std::int64_t kept = 0;
  std::int64_t entry = 0;
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    for (const std::int64_t end = graph.offsets[row + 1]; entry < end; ++entry) {
      if (kept > graph.offsets[row] && graph.neighbours[kept - 1] == graph.neighbours[entry]) {
        if (graph.weighted) graph.weights[kept - 1] += types.weights[entry];
        continue;
      }
      types.offsets.push_back(entry);
      if (graph.weighted) graph.weights[kept] = types.weights[entry];
      graph.neighbours[kept++] = graph.neighbours[entry];
    }
    graph.offsets[row + 1] = kept;
  }
  types.offsets.push_back(entry);
  graph.neighbours.resize(kept);
  graph.weights.resize(graph.weighted ? kept : 0);
}

}  // namespace

Graph assemble_graph(MPI_Comm comm, Node nodes, EdgeList list, const AssemblyOptions& options,
                     EdgeCensus* census) {
  if (list.type_names.size() > most_edge_types) {
    throw InputError(fmt::format("edges may have {} types, but these have {}", most_edge_types,
                                 list.type_names.size()));
  }
  Graph graph = listed_rows(comm, nodes, list, options);
  const bool once = listed_once(graph);
  const EdgeCensus found =
      once ? census_of_single_listings(comm, list) : take_census(graph, list, options.repeats);
  list = {};
  graph.directed = options.directed || shows_direction(found, options.mirrors);
  if (once && graph.directed == options.directed) {
    for (Node& entry : graph.neighbours) entry = static_cast<Node>(static_cast<Listed>(entry) >> 1);
  } else {
    const bool combines = options.mirrors == Mirrors::repeat || found.unequal.count > 0;
    merge_listings(graph, combines && !graph.directed, options.repeats);
  }
  if (graph.typed()) join_types(graph);
  if (census != nullptr) *census = found;
  return graph;
}

}  // namespace fovea
