#include "io/graph/node_ids.hpp"

#include "fovea/core/error.hpp"

namespace fovea {

void NodeIds::add_node(std::string_view id, std::string_view label, std::int64_t line) {
  node_lines_.add(ids_.size(), line);
  ids_.push_back(id);
  labels_.push_back(label);
}

void NodeIds::set_ends(std::string_view from, std::string_view to) {
  constexpr std::size_t batch = 4096;
  waiting_ends_.push_back(from);
  waiting_ends_.push_back(to);
  if (waiting_ends_.size() >= batch) number_waiting_ends();
}

void NodeIds::number_waiting_ends() {
  const auto edges = std::span(listing_.list.edges).last(waiting_ends_.size() / 2);
  for (std::size_t k = 0; k < edges.size(); ++k) {
    table_.request(waiting_ends_[2 * k], &edges[k].from);
    table_.request(waiting_ends_[2 * k + 1], &edges[k].to);
  }
  table_.flush();
  waiting_ends_.clear();
}

void NodeIds::finish(const TextSource& source) {
  number_waiting_ends();
  std::vector<Node> numbers(ids_.size());
  for (std::size_t node = 0; node < ids_.size(); ++node) table_.request(ids_[node], &numbers[node]);
  table_.flush();

  std::vector<Node> node_of(table_.size(), no_node);
  for (std::size_t node = 0; node < ids_.size(); ++node) {
    if (node_of[numbers[node]] != no_node) {
      throw InputError(source.path(), node_lines_[node],
                       "a second node has the id " + excerpt(ids_[node]));
    }
    node_of[numbers[node]] = static_cast<Node>(node);
  }
  auto& edges = listing_.list.edges;
  for (std::size_t k = 0; k < edges.size(); ++k) {
    for (Node* end : {&edges[k].from, &edges[k].to}) {
      if (node_of[*end] == no_node) {
        throw InputError(
            source.path(), listing_.lines[k],
            "an edge names " + excerpt(table_.name_of(*end)) + ", which is no node's id");
      }
      *end = node_of[*end];
    }
  }
  listing_.declared.nodes = static_cast<std::int64_t>(ids_.size());
  listing_.label(source, std::move(labels_), std::move(ids_));
}

}  // namespace fovea
