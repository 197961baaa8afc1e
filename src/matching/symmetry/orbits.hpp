#pragma once

#include <vector>

#include "matching/refine/model.hpp"

namespace fovea::matching::refining {

/// Nodes that a symmetry of their graph exchanges, so that no evidence can tell them apart.
struct Orbits {
  std::vector<Node> leader;  ///< For each node, the first node of its orbit.
  std::vector<Node> size;    ///< For each node, the number of nodes in its orbit.
};

/// Estimates the orbits by colour refinement, which finds twins, equal branches and equal
/// components. Classes that it merely fails to split, as in a regular graph, are left out.
/// @param has_bonus Whether the graph's `bonus_keys` matter.
[[nodiscard]] Orbits find_orbits(const Side& side, bool has_bonus);

struct Symmetry {
  explicit Symmetry(const Model& model)
      : rows(find_orbits(model.a, model.problem->bonus != nullptr)),
        columns(find_orbits(model.b, model.problem->bonus != nullptr)) {}
  Orbits rows;
  Orbits columns;
};

}  // namespace fovea::matching::refining
