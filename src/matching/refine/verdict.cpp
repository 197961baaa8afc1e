#include "matching/refine/verdict.hpp"

#include <cmath>

namespace fovea::matching::refining {
namespace {

/// The log of the number of the graph's symmetries, or somewhat more.
double log_symmetries(const Orbits& orbits) {
  double sum = 0;
  for (Node node = 0; node < std::ssize(orbits.leader); ++node) {
    if (orbits.leader[node] == node) sum += std::lgamma(orbits.size[node] + 1.0);
  }
  return sum;
}

}  // namespace

float relatedness(const Pairing& pairing, const Symmetry& symmetry, const Likelihood& likelihood) {
  if (pairing.model().is_region()) return 1;
  Overlap overlap = likelihood.overlap(pairing);
  overlap.log_symmetries =
      std::min(log_symmetries(symmetry.rows), log_symmetries(symmetry.columns));
  return matching::relatedness(overlap);
}

bool conserves_everything(const Pairing& pairing) {
  const Model& model = pairing.model();
  if (model.problem->bonus || model.a.size() != model.b.size() ||
      model.a.arcs.size() != model.b.arcs.size()) {
    return false;
  }
  for (Node row = 0; row < model.a.size(); ++row) {
    const Node column = pairing.column_of(row);
    if (pairing.holding(row).arcs != model.a.degree(row) ||
        model.a.graph->loop(row) != (column == no_node ? 0 : model.b.graph->loop(column))) {
      return false;
    }
  }
  if (model.a.weights.empty() && model.b.weights.empty()) return true;
  bool equal = true;
  for (Node row = 0; row < model.a.size() && equal; ++row) {
    pairing.for_each_conserved(row, [&](std::size_t arc, std::size_t image) {
      equal = equal && model.a.weight(arc) == model.b.weight(image);
    });
  }
  return equal;
}

float unsampled_trust(const Pairing& pairing, Node row) {
  const Model& model = pairing.model();
  const Node most = std::max(model.a.degree(row), model.b.degree(pairing.column_of(row)));
  if (most == 0) return 1;
  return static_cast<float>(pairing.holding(row).arcs) / static_cast<float>(most);
}

}  // namespace fovea::matching::refining
