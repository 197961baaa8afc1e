#pragma once

#include "fovea/core/graph_assembly.hpp"

namespace fovea::matching {

/// Calls `visit(edge, type, weight)` for the entries of the owned rows: with `by_type`, once for
/// each of an entry's types, and otherwise once, with the type 0 and the weight of them all.
template <class Visit>
void for_each_entry(const Graph& graph, bool by_type, Visit visit) {
  for (Node row = 0; row < graph.rows.owned(); ++row) {
    for (auto entry = graph.offsets[row]; entry < graph.offsets[row + 1]; ++entry) {
      const Edge edge{graph.rows.first() + row, graph.neighbours[entry]};
      if (!by_type) {
        visit(edge, EdgeType{0}, graph.weight(entry));
        continue;
      }
      for (auto k = graph.types.offsets[entry]; k < graph.types.offsets[entry + 1]; ++k) {
        visit(edge, graph.types.types[k], graph.weighted ? graph.types.weights[k] : 1);
      }
    }
  }
}

}  // namespace fovea::matching
