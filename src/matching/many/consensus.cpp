#include "matching/many/consensus.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "fovea/core/comm.hpp"
#include "fovea/core/error.hpp"
#include "matching/graph/edges.hpp"

namespace fovea::matching {
namespace {

/// Sums of weights are whole numbers, so that a graph can be taken out again exactly.
constexpr double consensus_weight_unit = 0x1p20;

double mean_magnitude(const Graph& graph) {
  double largest = std::numeric_limits<double>::min();
  for (const double weight : graph.weights) largest = std::max(largest, std::abs(weight));
  largest = all_max(graph.comm, largest);
  std::int64_t sum = 0;
  for (const double weight : graph.weights) {
    sum += static_cast<std::int64_t>(std::ceil(std::abs(weight) / largest * consensus_weight_unit));
  }
  const auto count = all_sum<std::int64_t>(graph.comm, std::ssize(graph.weights));
  sum = all_sum(graph.comm, sum);
  return sum == 0 ? 1
                  : static_cast<double>(sum) / consensus_weight_unit / static_cast<double>(count) *
                        largest;
}

auto ends_and_type(const Consensus::Link& link) {
  return std::pair(std::int64_t{link.from} << 32 | link.to, link.type);
}

/// Makes one link of each run of equal ones, and drops those that no graph has.
void add_up(std::vector<Consensus::Link>& links) {
  std::size_t kept = 0;
  for (std::size_t k = 0; k < links.size();) {
    Consensus::Link sum = links[k];
    for (++k; k < links.size() && ends_and_type(links[k]) == ends_and_type(sum); ++k) {
      sum.support += links[k].support;
      sum.weight += links[k].weight;
    }
    if (sum.support != 0) links[kept++] = sum;
  }
  links.resize(kept);
}

}  // namespace

Consensus::Consensus(std::span<const Graph* const> graphs, Node groups)
    : graphs_(graphs),
      comm_(graphs.front()->comm),
      owners_(Partition::even(comm_, std::max(groups, 1))) {
  std::set<std::string> names;
  for (const Graph* graph : graphs) {
    directed = directed && graph->directed;
    weighted = weighted && graph->weighted;
    names.insert(graph->types.names.begin(), graph->types.names.end());
    mean_weights_.push_back(mean_magnitude(*graph));
  }
  if (std::ranges::all_of(graphs, &Graph::typed)) type_names.assign(names.begin(), names.end());
  if (type_names.size() > most_edge_types)
    throw InputError("the graphs have too many types of edge between them");
}

std::vector<Consensus::Link> Consensus::links_of(std::size_t which,
                                                 std::span<const Node> groups) const {
  const Graph& graph = *graphs_[which];
  std::vector<EdgeType> common_types;
  for (const std::string& name : graph.types.names) {
    common_types.push_back(std::ranges::lower_bound(type_names, name) - type_names.begin());
  }
  Outbox<Link> outbox(owners_.ranks());
  for_each_entry(graph, !type_names.empty(), [&](Edge edge, EdgeType type, double weight) {
    if (!graph.directed && edge.to > edge.from) return;
    Link link{groups[edge.from], groups[edge.to], type_names.empty() ? 0 : common_types[type], 1,
              std::llround(weight / mean_weights_[which] * consensus_weight_unit)};
    if (!directed && link.from > link.to) std::swap(link.from, link.to);
    outbox[owners_.owner(std::min(link.from, owners_.total() - 1))].push_back(link);
  });
  std::vector<Link> links = exchange(comm_, outbox);
  std::ranges::sort(links, {}, ends_and_type);
  add_up(links);
  return links;
}

void Consensus::merge(std::size_t graph, std::span<const Node> groups, int sign) {
  const auto before = std::ssize(links_);
  for (const Link& link : links_of(graph, groups)) {
    links_.push_back({link.from, link.to, link.type, sign, sign * link.weight});
  }
  std::ranges::inplace_merge(links_, links_.begin() + before, {}, ends_and_type);
  add_up(links_);
}

double Consensus::weight_of(const Link& link) const {
  const double scale = std::accumulate(mean_weights_.begin(), mean_weights_.end(), 0.0) /
                       static_cast<double>(graphs_.size());
  return static_cast<double>(link.weight) / consensus_weight_unit / link.support * scale;
}

bool Consensus::is_agreed(const Link& link, std::span<const Node> sizes) {
  // No more graphs than the smaller group has members can have both ends.
  constexpr int voters_per_supporter = 3;
  return voters_per_supporter * link.support >= std::min(sizes[link.from], sizes[link.to]);
}

Graph Consensus::graph(std::span<const Node> ids, Node nodes, std::span<const Node> sizes) const {
  EdgeList list{.type_names = type_names};
  for (const Link& link : links_) {
    if (ids[link.from] == no_node || ids[link.to] == no_node || !is_agreed(link, sizes)) continue;
    list.edges.push_back({ids[link.from], ids[link.to]});
    if (!type_names.empty()) list.types.push_back(link.type);
    // A graph that lacks the link counts as a weight of 0.
    if (weighted)
      list.weights.push_back(weight_of(link) * link.support /
                             std::min(sizes[link.from], sizes[link.to]));
  }
  return assemble_graph(comm_, nodes, std::move(list), {.directed = directed});
}

}  // namespace fovea::matching
