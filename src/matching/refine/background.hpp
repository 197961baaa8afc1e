#pragma once

#include <cstdint>
#include <vector>

#include "matching/copies/layers.hpp"
#include "matching/copies/weight_scale.hpp"
#include "matching/refine/model.hpp"

namespace fovea::matching::refining {

/// What a graph says of its arcs by itself, whatever it is matched with.
struct Background {
  explicit Background(const Side& side);

  [[nodiscard]] int weight_class(std::size_t arc) const {
    return weight_class_.empty() ? 0 : weight_class_[arc];
  }
  /// The odds of an arc between two nodes, from their degrees alone.
  [[nodiscard]] float by_degrees(Node from, Node to) const {
    return per_end_ * static_cast<float>(graph_->whole_degree(from)) *
           static_cast<float>(graph_->whole_degree(to));
  }

  /// The share of what an arc says that the arc in the other direction says too.
  [[nodiscard]] float redundancy(std::size_t arc) const {
    return redundancy_.empty() ? 0 : redundancy_[arc];
  }

  WeightScale weights;
  LayerOdds layers;
  /// The odds of each arc, given its ends' degrees and the neighbours that they share.
  std::vector<float> chance;
  float typical_chance = 1;  ///< Their geometric mean.
  float chance_of_loop;
  std::vector<DegreeRoots> degrees;  ///< Out and in.

 private:
  void measure_chances(const Side& side);
  void measure_redundancy(const Side& side);

  const Links* graph_;
  float arcs_per_link_ = 1;
  float per_end_;
  std::vector<std::uint8_t> weight_class_;
  std::vector<float> redundancy_;
};

}  // namespace fovea::matching::refining
