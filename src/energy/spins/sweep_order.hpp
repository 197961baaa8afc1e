#pragma once

#include <vector>

#include "fovea/core/graph_matrix.hpp"

namespace fovea::spins {

/// Rows that ranks may update at the same time, each rank in the order given.
struct SweepPhase {
  LargeVector<Node> rows;
  std::vector<std::size_t> chunk_ends;  ///< In `rows`; only the first phase has them.
  Route route;
};

/// Splits the rows into phases in which no two neighbours belong to different chunks of `chunk`
/// rows. Since ranks own whole chunks, a sweep is then the same on any number of them. Collective.
[[nodiscard]] std::vector<SweepPhase> sweep_order(const GraphMatrix& couplings, Node chunk);

}  // namespace fovea::spins
