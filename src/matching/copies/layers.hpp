// Edge types in the model of two copies. A conserved arc keeps its type with the chance r, and
// otherwise draws one anew.
#pragma once

#include <array>
#include <limits>

#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

struct Task;

inline constexpr int layer_sets = std::numeric_limits<Layers>::max() + 1;

/// The log of the factor that a conserved arc's layers add to its odds.
class LayerOdds {
 public:
  /// All 0 for a graph without layers.
  explicit LayerOdds(const Links& graph);

  /// 1 - r + r / f, if its image has one of its layers, as the share f of all arcs do.
  [[nodiscard]] double if_shared(Layers layers) const { return if_shared_[layers]; }
  /// 1 - r
  [[nodiscard]] double if_not_shared() const { return if_not_shared_; }
  [[nodiscard]] double operator()(Layers other, Layers own) const {
    return (other & own) == 0 ? if_not_shared_ : if_shared_[own];
  }

 private:
  std::array<float, layer_sets> if_shared_{};
  double if_not_shared_;
};

/// Gives the arcs of a whole pair their layers, if the graphs have few types and those correspond
/// on the arcs that `trusted` conserves. Collective.
/// @param trusted Of the owned rows.
void add_layers(const Task& task, std::span<const Node> trusted, LocalProblem& whole);

}  // namespace fovea::matching
