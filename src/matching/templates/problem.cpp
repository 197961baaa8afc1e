#include "matching/templates/problem.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "core/random.hpp"
#include "fovea/core/error.hpp"
#include "matching/classes.hpp"
#include "matching/graph/edges.hpp"

namespace fovea::matching::templates {
namespace {

/// For each column of values, whether the template has a measurement there, which is no label.
std::vector<int> fractional_columns(MPI_Comm comm, const Attributes& of_a) {
  std::vector<int> is_fractional(of_a.is_category.size());
  for (std::size_t cell = 0; cell < of_a.values.size(); ++cell) {
    const std::size_t column = cell % is_fractional.size();
    const double value = of_a.values[cell];
    if (!of_a.is_category[column] && std::islessgreater(value, std::floor(value))) {
      is_fractional[column] = 1;
    }
  }
  all_reduce(comm, std::span(is_fractional), MPI_MAX);
  return is_fractional;
}

/// Equal for owned nodes that agree in all that `detail` asks for.
std::vector<std::uint64_t> label_keys(const Graph& graph, const Attributes& attributes,
                                      std::span<const int> is_fractional, Detail detail) {
  std::vector<std::uint64_t> keys = class_keys(attributes);
  keys.resize(graph.rows.owned());
  if (detail == Detail::labels && has_classes(graph.comm, attributes)) return keys;
  const std::size_t width = is_fractional.size();
  for (std::size_t cell = 0; cell < attributes.values.size(); ++cell) {
    const double value = attributes.values[cell] + 0.0;  // -0 becomes 0
    if (std::isnan(value) || (detail == Detail::labels && is_fractional[cell % width] != 0)) {
      continue;
    }
    keys[cell / width] += keyed_bits(cell % width, std::bit_cast<std::uint64_t>(value));
  }
  for (const StringList& texts : attributes.texts) {
    for (std::size_t row = 0; row < keys.size(); ++row) {
      keys[row] = keyed_bits(keys[row], key_of_text(texts[row]));
    }
  }
  return keys;
}

void assign_labels(Problem& problem, const Graph& a, const Graph& b, const Knowledge& knowledge,
                   Detail detail) {
  const auto is_fractional = fractional_columns(a.comm, knowledge.attributes_a);
  auto of_a = all_gather(a.comm, label_keys(a, knowledge.attributes_a, is_fractional, detail));
  auto of_b = label_keys(b, knowledge.attributes_b, is_fractional, detail);
  std::vector<Node> seeds = knowledge.seeds;
  seeds.resize(a.rows.owned(), no_node);
  seeds = all_gather(a.comm, seeds);
  for (Node node = 0; node < a.nodes(); ++node) {
    if (seeds[node] == no_node) continue;
    of_a[node] = keyed_bits(golden_step, node);
    if (b.rows.owns(seeds[node])) of_b[seeds[node] - b.rows.first()] = of_a[node];
  }
  std::map<std::uint64_t, std::int32_t> numbers;
  for (const std::uint64_t key : of_a) {
    problem.labels.push_back(numbers.try_emplace(key, numbers.size() + 1).first->second);
  }
  problem.supply.resize(numbers.size() + 1);
  LargeVector<std::int32_t> owned;
  owned.reserve(of_b.size());
  for (const std::uint64_t key : of_b) {
    const auto found = numbers.find(key);
    ++problem.supply[owned.emplace_back(found == numbers.end() ? 0 : found->second)];
  }
  all_reduce(a.comm, std::span(problem.supply), MPI_SUM);
  for (const std::int32_t label : problem.labels) --problem.supply[label];
  problem.large_labels = ConstArray(std::move(owned)).shared(problem.machine);
}

std::vector<Node> degrees_in_two_core(const Links& graph) {
  std::vector<Node> degrees(graph.size());
  std::vector<Node> leaves;
  for (Node node = 0; node < graph.size(); ++node) {
    degrees[node] = graph.degree(node) - (graph.find(node, node) >= 0 ? 1 : 0);
    if (degrees[node] == 1) leaves.push_back(node);
  }
  for (std::size_t k = 0; k < leaves.size(); ++k) {
    degrees[leaves[k]] = 0;
    for (const Node other : graph[leaves[k]]) {
      if (degrees[other] > 0 && --degrees[other] == 1) leaves.push_back(other);
    }
  }
  return degrees;
}

}  // namespace

bool has_finer_detail(const Graph& a, const Graph& b, const Knowledge& knowledge) {
  const Attributes& of_a = knowledge.attributes_a;
  if (a.weighted && b.weighted) return true;
  if (!has_classes(a.comm, of_a)) {
    return std::ranges::count(fractional_columns(a.comm, of_a), 1) > 0;
  }
  const auto kinds_of_node = [&](Detail detail) {
    auto keys = all_gather(a.comm, label_keys(a, of_a, fractional_columns(a.comm, of_a), detail));
    std::ranges::sort(keys);
    return std::unique(keys.begin(), keys.end()) - keys.begin();
  };
  return kinds_of_node(Detail::everything) != kinds_of_node(Detail::labels);
}

template <class Visit>
void ArcTypes::for_each_arc(const Graph& graph, Visit visit) const {
  std::vector<EdgeType> relation_of;
  for (const std::string& name : graph.types.names) {
    relation_of.push_back(std::ranges::find(relations_, name) - relations_.begin());
  }
  for_each_entry(graph, !relations_.empty(), [&](Edge edge, EdgeType type, double weight) {
    visit(edge, Kind{relations_.empty() ? 0 : relation_of[type], weighted_ ? weight : 0});
  });
}

ArcTypes::ArcTypes(const Graph& a, const Graph& b, Detail detail, bool induced)
    : directed_(a.directed && b.directed),
      weighted_(detail == Detail::everything && a.weighted && b.weighted),
      keeps_others_(induced) {
  if (a.typed() && b.typed()) relations_ = a.types.names;
  const Graph whole = replicate(a);
  for (;; weighted_ = false) {
    kinds_.clear();
    for_each_arc(whole, [&](Edge, Kind kind) { kinds_.push_back(kind); });
    std::ranges::sort(kinds_);
    kinds_.erase(std::unique(kinds_.begin(), kinds_.end()), kinds_.end());
    if (2 * (kinds_.size() + 1) <= most_edge_types) return;
    if (!weighted_) throw InputError("the template has too many types of edge");
  }
}

std::pair<Links, LinkArcs> ArcTypes::links_of(const Machine& machine, const Graph& graph) const {
  const bool is_plain = !directed_ && !weighted_ && relations_.empty();
  Links mine;
  mine.offsets = {graph.offsets, nullptr};
  mine.neighbours = {graph.neighbours, nullptr};
  if (is_plain && !graph.directed) return {mine.shared(machine), {}};
  EdgeList list;
  for (std::size_t arc = 0; arc < 2 * (kinds_.size() + 1) && !is_plain; ++arc) {
    list.type_names.push_back(std::to_string(arc));
  }
  const auto add = [&](Edge edge, EdgeType arc) {
    list.edges.push_back(edge);
    if (!is_plain) list.types.push_back(arc);
  };
  for_each_arc(graph, [&](Edge edge, Kind kind) {
    auto found = std::ranges::lower_bound(kinds_, kind);
    if (found != kinds_.end() && *found != kind) found = kinds_.end();
    if (found == kinds_.end() && !keeps_others_) return;
    const auto arc = static_cast<EdgeType>(2 * (found - kinds_.begin()));
    add(edge, arc);
    if (graph.directed && !is_plain && edge.from != edge.to) {
      add({edge.to, edge.from}, arc + (directed_ ? 1 : 0));
    }
  });
  Graph both_ways =
      assemble_graph(graph.comm, graph.nodes(), std::move(list), {.directed = !is_plain});
  mine.assign({std::move(both_ways.offsets), std::move(both_ways.neighbours)});
  if (is_plain) return {mine.shared(machine), {}};
  EdgeTypes& arcs = both_ways.types;
  if (arcs.offsets.empty()) arcs.offsets = {0};
  return {mine.shared(machine),
          {continued(graph.comm, ConstArray(std::move(arcs.offsets))).shared(machine),
           ConstArray(std::move(arcs.types)).shared(machine)}};
}

TypedEdge ArcTypes::edge_of(Node from, Node to, EdgeType arc) const {
  if (arc % 2 == 1) std::swap(from, to);
  return TypedEdge{from, to, relations_.empty() ? "" : relations_[kinds_[arc / 2].first]};
}

Problem::Problem(const Machine& where, const Graph& a, const Graph& b, const Knowledge& knowledge,
                 Detail detail, const MatchOptions& options)
    : machine(where),
      induced(options.induced),
      seed(options.seed),
      arc_types(a, b, detail, induced) {
  std::tie(small, small_arcs) = arc_types.links_of(where, a);
  std::tie(large, large_arcs) = arc_types.links_of(where, b);
  core_degrees = degrees_in_two_core(small);
  assign_labels(*this, a, b, knowledge, detail);
}

int Problem::kept(std::int64_t link, std::int64_t image) const {
  const auto there = large_arcs[image];
  return static_cast<int>(std::ranges::count_if(
      small_arcs[link], [&](EdgeType arc) { return std::ranges::binary_search(there, arc); }));
}

}  // namespace fovea::matching::templates
