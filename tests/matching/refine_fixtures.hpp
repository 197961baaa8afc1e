#pragma once

// Small graphs for the tests of refinement, and a plain scorer that shares no code with it.

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/random.hpp"
#include "matching/refine/refine.hpp"

namespace fovea::matching::refining {

/// The weight of the arc from each node to each other; 0 for none.
using Adjacency = std::vector<std::vector<float>>;

struct Kind {
  bool directed = false;
  bool weighted = false;
  bool negative = false;
  bool loops = false;
};

inline Adjacency no_arcs(Node nodes) {
  return {static_cast<std::size_t>(nodes), std::vector<float>(nodes)};
}

inline void add_edge(Adjacency& arcs, Node from, Node to, float weight = 1) {
  arcs[from][to] = arcs[to][from] = weight;
}

inline Adjacency random_arcs(Node nodes, double density, Kind kind, Random& random) {
  Adjacency arcs = no_arcs(nodes);
  for (Node from = 0; from < nodes; ++from) {
    for (Node to = kind.directed ? 0 : from; to < nodes; ++to) {
      if ((from == to && !kind.loops) || random.uniform() > density) continue;
      const float size = kind.weighted ? static_cast<float>(1 + random.below(40)) / 4 : 1;
      arcs[from][to] = kind.negative && random.below(3) == 0 ? -size : size;
      if (!kind.directed) arcs[to][from] = arcs[from][to];
    }
  }
  return arcs;
}

inline Matching shuffled_nodes(Node nodes, Random& random) {
  Matching order(nodes);
  std::iota(order.begin(), order.end(), 0);
  random.shuffle(order);
  return order;
}

/// A copy with node i renamed `names[i]`, which loses each arc, or edge, with a probability.
inline Adjacency noisy_copy(const Adjacency& arcs, const Matching& names, double loss,
                            bool directed, Random& random) {
  Adjacency copy = no_arcs(static_cast<Node>(arcs.size()));
  for (std::size_t from = 0; from < arcs.size(); ++from) {
    for (std::size_t to = directed ? 0 : from; to < arcs.size(); ++to) {
      if (arcs[from][to] == 0 || random.uniform() < loss) continue;
      copy[names[from]][names[to]] = arcs[from][to];
      if (!directed) copy[names[to]][names[from]] = arcs[from][to];
    }
  }
  return copy;
}

inline Links link_graph(const Adjacency& arcs, bool directed = false) {
  LinkArrays graph;
  for (Node from = 0; from < std::ssize(arcs); ++from) {
    graph.loops.push_back(arcs[from][from]);
    for (Node to = 0; to < std::ssize(arcs); ++to) {
      if (to == from || (arcs[from][to] == 0 && arcs[to][from] == 0)) continue;
      graph.neighbours.push_back(to);
      graph.weights.push_back({arcs[from][to], arcs[to][from]});
    }
    graph.end_row();
  }
  return Links(std::move(graph), directed);
}

inline LocalProblem problem_of(const Adjacency& a, const Adjacency& b, bool directed = false) {
  return {.a = link_graph(a, directed), .b = link_graph(b, directed)};
}

inline double score_of(const Adjacency& a, const Adjacency& b, bool directed, Objective objective,
                       const Matching& partner) {
  double score = 0;
  for (std::size_t from = 0; from < a.size(); ++from) {
    for (std::size_t to = directed ? 0 : from; to < a.size(); ++to) {
      if (partner[from] == no_node || partner[to] == no_node) continue;
      const double first = a[from][to];
      const double second = b[partner[from]][partner[to]];
      if (first == 0 || second == 0) continue;
      if (objective == Objective::overlap) score += 1;
      if (objective == Objective::min_weight) score += std::min(first, second);
      if (objective == Objective::product) score += first * second;
    }
  }
  return score;
}

/// Calls `visit` with every matching that leaves no node of the smaller graph out.
template <class Visit>
void for_each_matching(Node rows, Node columns, Visit visit) {
  Matching slots(std::max(rows, columns), no_node);
  std::iota(slots.end() - columns, slots.end(), 0);
  for (bool more = true; more; more = std::next_permutation(slots.begin(), slots.end())) {
    visit(Matching(slots.begin(), slots.begin() + rows));
  }
}

inline double share_right(const Matching& partner, const Matching& truth) {
  double right = 0;
  for (std::size_t row = 0; row < truth.size(); ++row) right += partner[row] == truth[row] ? 1 : 0;
  return right / static_cast<double>(truth.size());
}

}  // namespace fovea::matching::refining
