#pragma once

#include <optional>
#include <span>

#include "core/shared_array.hpp"
#include "matching/start/profile.hpp"

namespace fovea::matching {

/// The second graph, whose nodes are the columns. Every row reads it at random, so it is held
/// whole, once on each node of the machine.
class ColumnGraph {
 public:
  /// Collective. `own` holds the profiles of the owned rows. On a lone rank it borrows the links of
  /// `side`.
  ColumnGraph(const Machine& machine, const GraphSide& side, LargeVector<Profile> own);

  [[nodiscard]] Node size() const { return static_cast<Node>(offsets.size()) - 1; }
  [[nodiscard]] Node degree(Node column) const {
    return static_cast<Node>(offsets[column + 1] - offsets[column]);
  }
  [[nodiscard]] std::span<const Node> operator[](Node column) const {
    return neighbours.subspan(offsets[column], degree(column));
  }

  DegreeTable degrees;
  std::span<const std::int64_t> offsets;
  std::span<const Node> neighbours;
  std::span<const Mark> marks;
  std::span<const Profile> profiles;

 private:
  LargeVector<Mark> own_marks_;
  LargeVector<Profile> own_profiles_;
  std::optional<SharedArray<std::int64_t>> shared_offsets_;
  std::optional<SharedArray<Node>> shared_neighbours_;
  std::optional<SharedArray<Mark>> shared_marks_;
  std::optional<SharedArray<Profile>> shared_profiles_;
};

/// Whether nearly all nodes lie in components too small to have landmarks, by a sample.
[[nodiscard]] bool is_dust(const ColumnGraph& graph);

/// The chance that a wrong node which shares one neighbour with the right one shares another too,
/// beyond what degrees explain: 0 in random graphs, and high in clustered ones. For a whole graph.
[[nodiscard]] float closure_of(std::span<const std::int64_t> offsets,
                               std::span<const Node> neighbours);

}  // namespace fovea::matching
