#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "matching/refine/model.hpp"

namespace fovea::matching::refining {

/// Arcs are sorted into so many classes by weight.
inline constexpr int arc_classes = 12;

/// Enough arcs for every estimate; larger graphs are sampled.
inline constexpr std::size_t arcs_to_fit = 400'000;

/// A log weight that keeps the sign and stays finite near 0.
[[nodiscard]] float compress_weight(float weight, double unit);

/// What a graph says of its arcs by itself, whatever it is matched with.
struct Background {
  Background(const Side& side, bool directed);

  [[nodiscard]] int weight_class(float weight) const;
  [[nodiscard]] int weight_class_of(std::size_t arc) const {
    return by_weight.empty() ? 0 : by_weight[arc];
  }
  /// Minus the log probability of an arc between two nodes, from their degrees alone.
  [[nodiscard]] double plain_surprise(Node from, Node to) const;

  const Links* graph;
  double arcs_per_link = 1;
  std::vector<float> surprise;  ///< For each arc; the neighbours that its ends share count too.
  double mean_surprise = 0;
  double loop_surprise = 0;
  std::vector<DegreeRoots> degree_roots;  ///< For each node: the roots of its degrees.

  double typical_weight = 1;  ///< The geometric mean of the weights' sizes.
  double centre = 0;          ///< Of the compressed weights, as is `spread`.
  double spread = 0;
  std::vector<std::uint8_t> by_weight;        ///< Each arc's class; empty if `spread` is 0.
  std::array<double, arc_classes> density{};  ///< Of the compressed weights, in each class.

 private:
  [[nodiscard]] double chance_odds(Node from, Node to) const;
  void measure_surprise(const Side& side, bool directed);
  void measure_degrees(const Side& side);
  void measure_weights(const Side& side);
};

}  // namespace fovea::matching::refining
