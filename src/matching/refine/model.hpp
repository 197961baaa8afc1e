#pragma once

// The score of a matching, as a sum over its conserved arcs and its pairs. Scores are integers,
// so that undoing a move is exact and ranks with different histories still agree.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <span>
#include <vector>

#include "fovea/matching/objective.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching::refining {

using FixedScore = std::int64_t;

inline constexpr double nat = 1024;    ///< The score of one unit of log likelihood.
inline constexpr int stake_unit = 32;  ///< The score of one unit of an arc's `stake`.

/// A neighbour and a direction: twice the node, plus 1 for an arc that comes in.
using ArcKey = std::uint32_t;
[[nodiscard]] constexpr Node node_of(ArcKey key) { return static_cast<Node>(key >> 1); }
[[nodiscard]] constexpr ArcKey way_of(ArcKey key) { return key & 1; }
[[nodiscard]] constexpr ArcKey arc_key(Node node, ArcKey way) {
  return static_cast<ArcKey>(node) << 1 | way;
}

/// One end of an arc. What `worth` and `level` stand for is up to the rule.
struct Arc {
  ArcKey key = 0;
  std::int16_t worth = 0;
  Layers layers = 1;
  std::uint8_t stake = 0;  ///< What it loses if the other arc has none of its layers.
  std::int32_t level = 0;
};

/// How two arcs score when one is mapped onto the other.
enum class Rule { presence, closeness, minimum, product };

template <Rule rule>
[[nodiscard]] inline FixedScore agreement(const Arc& x, const Arc& y) {
  if constexpr (rule == Rule::presence) return x.worth + y.worth;
  if constexpr (rule == Rule::minimum) return std::min(x.level, y.level);
  if constexpr (rule == Rule::product) return FixedScore{x.level} * y.level;
  const int stakes =
      (x.stake + y.stake) * stake_unit * static_cast<int>((x.layers & y.layers) == 0);
  return std::max(0, x.worth + y.worth - stakes - std::abs(x.level - y.level));
}

/// A node's surroundings in a few numbers, which noise changes little.
using DegreeProfile = std::array<float, 4>;

/// A measure of the arcs that leave a node, and of those that enter it.
using DegreeRoots = std::array<float, 2>;

/// One of the two graphs, with the arcs that leave and enter a node in one list.
struct Side {
  explicit Side(const Links& links);

  [[nodiscard]] Node size() const { return graph->size(); }
  [[nodiscard]] Node degree(Node node) const {
    return static_cast<Node>(offsets[node + 1] - offsets[node]);
  }
  [[nodiscard]] std::span<const Arc> operator[](Node node) const {
    return {arcs.data() + offsets[node], arcs.data() + offsets[node + 1]};
  }
  [[nodiscard]] const Arc* find(Node node, ArcKey key) const;
  [[nodiscard]] std::size_t index_of(const Arc& arc) const { return &arc - arcs.data(); }
  [[nodiscard]] float weight(std::size_t arc) const { return weights.empty() ? 1 : weights[arc]; }

  const Links* graph;
  LargeVector<std::int64_t> offsets{0};
  LargeVector<Arc> arcs;       ///< By ascending key in each row.
  LargeVector<float> weights;  ///< Beside `arcs`; empty if all are 1.
  std::vector<Arc> loops;      ///< One for each node; empty if the graph has none.
  std::vector<DegreeProfile> degree_profiles;
  std::vector<char> pinned;
  std::vector<FixedScore> peak;   ///< What `Model::ceiling` needs to know of a node.
  std::vector<FixedScore> ideal;  ///< What a node's arcs would score against arcs like themselves.
  double mean_level = 0;
  double level_spread = 0;  ///< The standard deviation.
  /// In steps of `Model::misfits`; empty if degrees do not count.
  std::vector<DegreeRoots> degree_roots;
};

class Model {
 public:
  /// Scores nothing until `aim_at` or `Likelihood::apply` has set the arcs' values.
  explicit Model(const LocalProblem& local);

  /// Makes the score a fixed multiple of an explicit objective.
  void aim_at(Objective objective);
  /// Derives the nodes' figures from the arcs' values.
  void summarise();

  [[nodiscard]] FixedScore agree(const Arc& x, const Arc& y) const {
    if (rule == Rule::presence) return agreement<Rule::presence>(x, y);
    if (rule == Rule::closeness) return agreement<Rule::closeness>(x, y);
    if (rule == Rule::minimum) return agreement<Rule::minimum>(x, y);
    return agreement<Rule::product>(x, y);
  }

  /// No less than the arcs of a row and a column can score together.
  [[nodiscard]] FixedScore ceiling(Node row, Node column) const {
    if (rule == Rule::minimum) return std::min(a.peak[row], b.peak[column]);
    if (rule == Rule::product) return a.peak[row] * b.peak[column];
    return std::min(a.degree(row), b.degree(column)) * (a.peak[row] + b.peak[column]);
  }

  /// What a pair scores whatever its neighbours do.
  [[nodiscard]] FixedScore pair_score(Node row, Node column) const {
    return bonus || !a.loops.empty() || !a.degree_roots.empty() ? own_terms(row, column) : 0;
  }
  /// What the problem's bonus says of a pair, in nats.
  [[nodiscard]] float clue(Node row, Node column) const {
    return clue_table_.empty() ? (*clue_)(row, column) : clue_table_[row * b.size() + column];
  }

  /// What a call of `pair_score` costs, in the units of `Pairing::work`.
  [[nodiscard]] std::int64_t pair_work() const {
    return (problem->bonus && clue_table_.empty() ? 50 : 0) + (a.degree_roots.empty() ? 0 : 10);
  }

  [[nodiscard]] bool has_layers() const { return a.graph->layers.kept > 0; }
  /// Whether the pair is a part of a larger one.
  [[nodiscard]] bool is_region() const { return a.graph->whole_size > 0; }

  [[nodiscard]] int ways() const { return problem->a.directed ? 2 : 1; }
  /// The same arc, as the node at its other end lists it.
  [[nodiscard]] ArcKey reverse(ArcKey way) const { return problem->a.directed ? way ^ 1 : way; }

  const LocalProblem* problem;
  Side a;
  Side b;
  std::vector<Node> free_rows;
  std::vector<Node> free_columns;
  Rule rule = Rule::presence;
  bool complete = false;  ///< Every node of the smaller graph keeps a partner, whatever it scores.
  double edge = 1;        ///< The score of a typical conserved edge.
  FixedScore pair_cost = 0;  ///< What any pair pays, if the nodes have `degree_roots`.
  /// What it pays besides, each way, by the gap between them.
  std::array<std::int32_t, 256> misfits{};
  static constexpr float steps_per_gap = 16;
  std::function<FixedScore(Node, Node)> bonus;

 private:
  [[nodiscard]] FixedScore own_terms(Node row, Node column) const;

  const std::function<float(Node, Node)>* clue_;
  std::vector<float> clue_table_;  // by row, for a small pair
};

}  // namespace fovea::matching::refining
