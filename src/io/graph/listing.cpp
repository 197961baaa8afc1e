#include "io/graph/listing.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace fovea {

void GraphListing::reserve(std::size_t expected_edges) {
  // Memory that is never touched costs nothing, while outgrowing it costs a copy.
  names.flush();
  list.edges.reserve(expected_edges + expected_edges / 4);
}

void GraphListing::add_between_sides(std::string_view left, std::string_view right) {
  if (list.edges.size() == list.edges.capacity()) names.flush();
  const auto name_on_side = [&](int side, std::string_view name, Node& end) {
    const Node value = numeral_value(name);
    end = ~(2 * value + side);
    if (value == no_node) names.request(std::string(side_marks[side]).append(name), &end);
  };
  Edge& edge = list.edges.emplace_back();
  name_on_side(0, left, edge.from);
  name_on_side(1, right, edge.to);
}

void GraphListing::pad_types(std::size_t edges) {
  if (list.types.size() >= edges) return;
  EdgeType unnamed = 0;
  type_names.request("", &unnamed);
  type_names.flush();
  list.types.resize(edges, unnamed);
}

void GraphListing::mirror(std::size_t index, double factor) {
  const Edge edge = list.edges[index];
  if (edge.from == edge.to) return;
  const bool has_weight = index < list.weights.size();
  if (!list.types.empty()) {
    pad_types(list.edges.size());
    type_names.flush();
    list.types.push_back(list.types[index]);
  }
  add_numbered(edge.to, edge.from);
  if (has_weight || factor != 1) weigh(factor * (has_weight ? list.weights[index] : 1));
}

void GraphListing::settle_direction(bool directed_if_empty) {
  const bool any = is_arc_.empty() ? directed_if_empty : std::ranges::count(is_arc_, true) > 0;
  declared.direction = any ? Stated::directed : Stated::undirected;
  for (std::size_t edge = 0; any && edge < is_arc_.size(); ++edge) {
    if (!is_arc_[edge]) mirror(edge);
  }
}

void GraphListing::declare_nodes(const TextSource& source, std::int64_t nodes, std::int64_t edges) {
  if (nodes > most_nodes) source.fail(too_many_nodes);
  if ((nodes - most_isolated_nodes) / 2 > edges) {
    source.fail(fmt::format("{} nodes are declared for {}: the limit is {} nodes without an edge",
                            nodes, counted(edges, "edge"), most_isolated_nodes));
  }
  declared.nodes = nodes;
}

void GraphListing::label(const TextSource& source, StringList given, StringList otherwise) {
  NameTable distinct(0);
  bool complete = true;
  for (std::size_t k = 0; k < given.size(); ++k) {
    complete = complete && !given[k].empty();
    distinct.request(given[k], nullptr);
  }
  distinct.flush();
  if (complete && static_cast<std::size_t>(distinct.size()) == given.size()) {
    labels = std::move(given);
    return;
  }
  labels = std::move(otherwise);
  if (complete || distinct.size() > 1) {
    note(source, "some nodes share a label or have none, so nodes are named by their ids");
  }
}

void GraphListing::note(const TextSource& source, std::string_view text) {
  notes.push_back(fmt::format("{}: {}", source.path(), text));
}

}  // namespace fovea
