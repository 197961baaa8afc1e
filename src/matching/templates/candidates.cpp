#include "matching/templates/candidates.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace fovea::matching::templates {
namespace {

/// A node needs as many arcs of each type to neighbours of each label as the template's node has.
/// Counts that share a bucket are added, which weakens the test and keeps it valid.
class NeighbourCounts {
 public:
  explicit NeighbourCounts(const Problem& problem) : problem_(problem) {
    for (Node node = 0; node < problem.small.size(); ++node) {
      std::map<int, int> needed;
      for_each_bucket(problem.small, problem.small_arcs, problem.labels, node,
                      [&](int bucket) { ++needed[bucket]; });
      needs_.emplace_back(needed.begin(), needed.end());
    }
  }

  void filter(Node column, NodeSet nodes) {
    for_each_bucket(problem_.large, problem_.large_arcs, problem_.large_labels, column,
                    [&](int bucket) {
                      if (counts_[bucket]++ == 0) filled_.push_back(bucket);
                    });
    const auto is_unmet = [&](std::pair<int, int> need) {
      return counts_[need.first] < need.second;
    };
    for_each_member(nodes, [&](Node node) {
      if (std::ranges::any_of(needs_[node], is_unmet)) drop(nodes, node);
    });
    for (const int bucket : filled_) counts_[bucket] = 0;
    filled_.clear();
  }

 private:
  static constexpr int buckets = 4093;

  template <class Visit>
  static void for_each_bucket(const Links& graph, const LinkArcs& arcs,
                              std::span<const std::int32_t> labels, Node node, Visit visit) {
    constexpr unsigned labels_apart = 127;
    std::int64_t link = graph.offsets[node];
    for (const Node other : graph[node]) {
      for (const EdgeType arc : arcs[link++]) {
        visit((arc * labels_apart + labels[other]) % buckets);
      }
    }
  }

  const Problem& problem_;
  std::vector<std::vector<std::pair<int, int>>> needs_;
  std::vector<int> counts_ = std::vector<int>(buckets);
  std::vector<int> filled_;
};

bool is_empty(ConstNodeSet set) {
  return std::ranges::all_of(set, [](std::uint64_t word) { return word == 0; });
}

NodeSets locally_possible(const Problem& problem, const Partition& columns) {
  const Node nodes = problem.small.size();
  NodeSets with_label(problem.supply.size(), nodes);
  NodeSets with_degree_up_to(nodes + 1, nodes);
  NodeSets with_loop(1, nodes);
  for (Node node = 0; node < nodes; ++node) {
    put(with_label[problem.labels[node]], node);
    put(with_degree_up_to[problem.small.degree(node)], node);
    if (problem.small.find(node, node) >= 0) put(with_loop[0], node);
  }
  for (Node degree = 1; degree <= nodes; ++degree) {
    unite(with_degree_up_to[degree], with_degree_up_to[degree - 1]);
  }
  const bool degree_says_all =
      problem.supply.size() == 2 && problem.supply[0] == 0 && problem.small_arcs.is_plain();
  const bool heeds_loops = problem.induced || !is_empty(with_loop[0]);
  NeighbourCounts counts(problem);
  NodeSets sets(columns.owned(), nodes);
  for (Node k = 0; k < columns.owned(); ++k) {
    const Node column = columns.first() + k;
    const NodeSet set = sets[k];
    unite(set, with_label[problem.large_labels[column]]);
    intersect(set, with_degree_up_to[std::min(nodes, problem.large.degree(column))]);
    if (is_empty(set)) continue;
    if (!degree_says_all) counts.filter(column, set);
    if (!heeds_loops) continue;
    const std::int64_t loop = problem.large.find(column, column);
    for_each_common(set, loop < 0 ? with_loop[0] : set, [&](Node node) {
      if (problem.misfit(problem.small.find(node, node), loop) > 0) drop(set, node);
    });
  }
  return sets;
}

/// Drops the nodes that have a neighbour which none of the column's neighbours can be.
void drop_unsupported(const Problem& problem, const Candidates& candidates, Node column,
                      NodeSet set, NodeSet nearby) {
  if (is_empty(set)) return;
  std::ranges::fill(nearby, 0);
  for (const Node other : problem.large[column]) unite(nearby, candidates[other]);
  for_each_member(set, [&](Node node) {
    const ConstNodeSet needed = candidates.neighbours[node];
    std::uint64_t unmet = 0;
    for (std::size_t word = 0; word < needed.size(); ++word) unmet |= needed[word] & ~nearby[word];
    if (unmet != 0) drop(set, node);
  });
}

}  // namespace

Candidates::Candidates(const Problem& problem)
    : neighbours(problem.small.size(), problem.small.size()),
      counts(problem.small.size()),
      sets_(problem.machine, problem.large.size() * neighbours.words()) {
  // A pass that drops less than this share saves the search less than it costs.
  constexpr double least_gain = 0.2;
  for (Node node = 0; node < problem.small.size(); ++node) {
    for (const Node other : problem.small[node]) {
      if (other != node) put(neighbours[node], other);
    }
  }
  MPI_Comm comm = problem.machine.comm;
  const Partition columns = Partition::even(comm, problem.large.size());
  NodeSets owned = locally_possible(problem, columns);
  NodeSets nearby(1, problem.small.size());
  for (std::int64_t left = publish(comm, owned); std::ranges::min(counts) > 0;) {
    for (Node k = 0; k < columns.owned(); ++k) {
      drop_unsupported(problem, *this, columns.first() + k, owned[k], nearby[0]);
    }
    const auto before = static_cast<double>(std::exchange(left, publish(comm, owned)));
    if (static_cast<double>(left) > (1 - least_gain) * before) break;
  }
}

std::int64_t Candidates::publish(MPI_Comm comm, const NodeSets& owned) {
  sets_.assign(owned.all());
  std::ranges::fill(counts, 0);
  for (std::size_t k = 0; k < owned.all().size() / owned.words(); ++k) {
    for_each_member(owned[k], [&](Node node) { ++counts[node]; });
  }
  all_reduce(comm, std::span(counts), MPI_SUM);
  return std::reduce(counts.begin(), counts.end());
}

std::vector<Node> Candidates::columns_of(Node node) const {
  std::vector<Node> columns;
  const auto size = static_cast<Node>(sets_.values().size() / neighbours.words());
  for (Node column = 0; column < size; ++column) {
    if (has((*this)[column], node)) columns.push_back(column);
  }
  return columns;
}

}  // namespace fovea::matching::templates
