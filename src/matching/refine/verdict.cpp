#include "matching/refine/verdict.hpp"

#include <cmath>

namespace fovea::matching::refining {
namespace {

// Chance explains too little of a tiny or of a nearly perfect fit for the count below to hold.
constexpr std::size_t fewest_rows_to_judge = 12;
constexpr double dense = 0.25;  // the share of all pairs that are linked
constexpr double slight_loss = 0.13;
constexpr double fair_loss = 0.22;
constexpr double heavy_loss = 0.3;
// In nats a row. A thin graph has so few arcs that a half-right fit is barely significant, while
// the chance fits that a search can find fall well short of the count's bound.
constexpr double thin_fit_credit = 1;
constexpr double most_caution = 0.85;  // one edge of each triangle still comes as a surprise
constexpr double margin_of_doubt = 0.2;

double looseness_of(double loss) {
  return std::clamp((loss - fair_loss) / (heavy_loss - fair_loss), 0.0, 1.0);
}

double log_choose(double all, double some) {
  return std::lgamma(all + 1) - std::lgamma(some + 1) - std::lgamma(all - some + 1);
}

/// The log of the number of the graph's symmetries, or somewhat more.
double log_symmetries(const Orbits& orbits) {
  double sum = 0;
  for (Node node = 0; node < std::ssize(orbits.leader); ++node) {
    if (orbits.leader[node] == node) sum += std::lgamma(orbits.size[node] + 1.0);
  }
  return sum;
}

double whole_edges(const Side& side) {
  return static_cast<double>(std::max(side.graph->whole_links, std::ssize(side.arcs))) / 2;
}

double whole_nodes(const Side& side) { return std::max(side.graph->whole_size, side.size()); }

double pairs_among(const Model& model, double nodes) {
  return nodes * (nodes - 1) / (model.problem->a.directed ? 1 : 2);
}

/// The share of its edges that the graph with fewer would keep under a random matching.
double kept_by_chance(const Model& model) {
  const double nodes = std::max(whole_nodes(model.a), whole_nodes(model.b));
  return std::max(whole_edges(model.a), whole_edges(model.b)) / pairs_among(model, nodes);
}

/// Minus the log of the number of matchings that would conserve as much between random graphs.
double significance(const Pairing& pairing, const Symmetry& symmetry,
                    const Evidence::Support& support, double loss) {
  const Model& model = pairing.model();
  const double edges_a = static_cast<double>(model.a.arcs.size()) / 2;
  const double edges_b = whole_edges(model.b);
  // Unrelated graphs full of triangles share many edges, though never nearly all.
  const double caution = most_caution * looseness_of(loss);
  const double surprise = std::lerp(support.by_degrees, support.by_triangles, caution);
  const double if_sparse =
      surprise +
      support.edges * (1 + std::log(std::sqrt(edges_a * edges_b) / (support.edges + 1))) -
      log_choose(edges_a, support.edges) - log_choose(edges_b, support.edges);
  // No edge says more than its own information, which is little where most pairs are linked.
  const double chance = std::clamp(kept_by_chance(model), 1e-12, 1 - 1e-12);
  const double lost = std::min(edges_a, edges_b) - support.edges;
  const double at_most = -support.edges * std::log(chance) - lost * std::log1p(-chance) -
                         log_choose(support.edges + lost, lost);
  const double arcs =
      (chance > dense ? std::min(if_sparse, at_most) : if_sparse) + support.by_weights;
  double bonus = 0;
  double pairs = 0;
  for (const Node row : model.free_rows) {
    const Node column = pairing.column_of(row);
    if (column == no_node || pairing.holding(row).arcs == 0) continue;
    ++pairs;
    if (model.problem->bonus) bonus += model.problem->bonus(row, column);
  }
  const auto columns =
      static_cast<double>(model.free_columns.size()) + whole_nodes(model.b) - model.b.size();
  const double matchings = log_choose(columns, pairs) + std::lgamma(pairs + 1) +
                           log_choose(static_cast<double>(model.free_rows.size()), pairs);
  return arcs + bonus - matchings +
         std::min(log_symmetries(symmetry.rows), log_symmetries(symmetry.columns));
}

}  // namespace

float relatedness(const Pairing& pairing, const Symmetry& symmetry, const Evidence& evidence) {
  const Model& model = pairing.model();
  const auto edges = static_cast<double>(std::min(model.a.arcs.size(), model.b.arcs.size())) / 2;
  if (model.is_region() || model.free_rows.size() < fewest_rows_to_judge || edges == 0) return 1;

  const Evidence::Support support = evidence.support(pairing);
  // Against what a random matching would lose, and 1 if that is nothing.
  const double loss =
      (edges - support.edges + 1e-6) / (edges * std::max(0.0, 1 - kept_by_chance(model)) + 1e-6);
  if (loss < slight_loss) return 1;
  const double nats = significance(pairing, symmetry, support, loss);
  const double leniency = thin_fit_credit * (1 - looseness_of(loss));
  const double margin = nats / static_cast<double>(model.free_rows.size()) + leniency;
  return static_cast<float>(1 / (1 + std::exp(-margin / margin_of_doubt)));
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
