#include "matching/copies/relatedness.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::matching {
namespace {

double log_choose(double all, double some) {
  return std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
}

/// Minus the log of the number of matchings that would conserve as much between random graphs.
/// @param chance The share of its edges that the graph with fewer keeps under a random matching.
double significance(const Overlap& fit, double chance, double looseness) {
  // Unrelated graphs full of triangles share many edges, though never nearly all: one edge of each
  // triangle still comes as a surprise.
  constexpr double most_caution = 0.85;
  constexpr double dense = 0.25;
  const double surprise = std::lerp(fit.by_degrees, fit.by_triangles, most_caution * looseness);
  const double if_sparse =
      surprise +
      fit.conserved * (1 + std::log(std::sqrt(fit.edges_a * fit.edges_b) / (fit.conserved + 1))) -
      log_choose(fit.edges_a, fit.conserved) - log_choose(fit.edges_b, fit.conserved);
  // No edge says more than its own information, which is little where most pairs are linked.
  const double lost = std::min(fit.edges_a, fit.edges_b) - fit.conserved;
  const double at_most = -fit.conserved * std::log(chance) - lost * std::log1p(-chance) -
                         log_choose(fit.conserved + lost, lost);
  const double matchings = log_choose(fit.columns, fit.pairs) + std::lgamma(fit.pairs + 1) +
                           log_choose(fit.rows, fit.pairs);
  return (chance > dense ? std::min(if_sparse, at_most) : if_sparse) + fit.by_weights +
         fit.by_clues + fit.log_symmetries - matchings;
}

}  // namespace

float relatedness(const Overlap& overlap) {
  // Chance explains too little of a tiny or of a nearly perfect fit for the count to hold.
  constexpr double fewest_rows_to_judge = 12;
  constexpr double slight_loss = 0.13;
  constexpr double fair_loss = 0.22;
  constexpr double heavy_loss = 0.3;
  // In nats a row. A thin graph has so few arcs that a half-right fit is barely significant, while
  // the chance fits that a search can find fall well short of the count's bound.
  constexpr double thin_fit_credit = 1;
  constexpr double margin_of_doubt = 0.2;
  const auto [fewer, more] = std::minmax(overlap.edges_a, overlap.edges_b);
  if (overlap.rows < fewest_rows_to_judge || fewer == 0) return 1;

  const double places = overlap.nodes * (overlap.nodes - 1) / (overlap.directed ? 1 : 2);
  const double chance = std::clamp(more / places, 1e-12, 1 - 1e-12);
  // Against what a random matching would lose, and 1 if that is nothing.
  const double loss = (fewer - overlap.conserved + 1e-6) / (fewer * (1 - chance) + 1e-6);
  if (loss < slight_loss) return 1;
  const double looseness = std::clamp((loss - fair_loss) / (heavy_loss - fair_loss), 0.0, 1.0);
  const double margin =
      significance(overlap, chance, looseness) / overlap.rows + thin_fit_credit * (1 - looseness);
  return static_cast<float>(1 / (1 + std::exp(-margin / margin_of_doubt)));
}

}  // namespace fovea::matching
