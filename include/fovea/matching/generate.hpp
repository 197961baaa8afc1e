#pragma once

// Two noisy copies of one graph, with the answer. Each copy has its nodes renumbered and its edges
// shuffled. Nothing depends on the rank count.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fovea/core/graph.hpp"
#include "fovea/matching/knowledge.hpp"

namespace fovea::matching {

enum class GraphModel {
  er,           ///< Edges between random nodes.
  power_law,    ///< Chung-Lu, exponent 2.5.
  small_world,  ///< A ring with a tenth of its edges rewired.
  mesh,         ///< A square grid with a random diagonal in each cell.
  connectome,   ///< Directed, in regions, with heavy-tailed weights.
  regular,      ///< Random, all of one degree; the nodes are rounded up to a multiple of it plus 1.
  grid,
  tree,
  path,
  star,
  hub,  ///< As `er`, and one node is linked to all.
  clique,
  components,  ///< Very many, of two to six nodes.
};

struct PairOptions {
  GraphModel model = GraphModel::power_law;
  const Graph* parent = nullptr;    ///< If set, the graph to copy; every rank will hold all of it.
  std::optional<Node> nodes{};      ///< 10,000 by default, and 20,000 for a connectome.
  std::optional<double> degree{};   ///< Mean, where the model has a choice: 10, or 340.
  bool directed = false;            ///< A connectome always is, and a parent decides for itself.
  bool weighted = false;            ///< Likewise.
  double noise = 0.1;               ///< The share of edges that each copy loses.
  std::optional<double> noise_b{};  ///< The share that the second copy loses, if that differs.
  double node_noise = 0;            ///< The share of nodes that each copy loses.
  /// Each weight is multiplied by exp(this times a normal number): 0.3 for a connectome, else 0.
  std::optional<double> weight_noise{};
  bool one_sided = false;   ///< Only the second copy has any noise.
  int types = 0;            ///< Kinds of edge, by Zipf's law. The two copies name them differently.
  int vectors = 0;          ///< Normal numbers that each node has.
  double vector_noise = 1;  ///< The deviation of the noise that each copy adds to them.
  std::uint64_t seed = 1;
};

struct GraphPair {
  Graph a;
  Graph b;
  /// For each row of A that this rank owns; `no_node` if the node has no edge in either copy.
  std::vector<Node> truth;
  Attributes attributes_a{};
  Attributes attributes_b{};
};

/// Collective. Both graphs keep all nodes, also those that have no edge left.
[[nodiscard]] GraphPair generate_pair(MPI_Comm comm, const PairOptions& options);

struct PairCounts {
  std::int64_t edges_a = 0;
  std::int64_t edges_b = 0;
  std::int64_t true_pairs = 0;
  std::int64_t seeds = 0;
};

/// Collective. Writes a.edges, b.edges, truth.csv and seeds.csv, which holds `known` random true
/// pairs, into `folder`. Vectors go into a.attributes.csv and b.attributes.csv. Makes the
/// folder if need be.
PairCounts write_pair(MPI_Comm comm, const PairOptions& options, std::int64_t known,
                      const std::string& folder);

}  // namespace fovea::matching
