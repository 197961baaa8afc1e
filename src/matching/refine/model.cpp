#include "matching/refine/model.hpp"

#include <cmath>
#include <limits>

namespace fovea::matching::refining {
namespace {

/// The log degree, its mean and spread over the neighbours, and that mean one hop further.
std::vector<DegreeProfile> profile_nodes(const Links& graph) {
  std::vector<DegreeProfile> degree_profiles(graph.size());
  for (Node node = 0; node < graph.size(); ++node) {
    degree_profiles[node][0] = std::log(0.5F + static_cast<float>(graph.whole_degree(node)));
  }
  for (Node node = 0; node < graph.size(); ++node) {
    float sum = 0;
    float squares = 0;
    for (const Node other : graph[node]) {
      sum += degree_profiles[other][0];
      squares += degree_profiles[other][0] * degree_profiles[other][0];
    }
    const auto count = static_cast<float>(std::max(1, graph.degree(node)));
    degree_profiles[node][1] = sum / count;
    degree_profiles[node][2] =
        std::sqrt(std::max(0.F, squares / count - sum * sum / (count * count)));
  }
  for (Node node = 0; node < graph.size(); ++node) {
    for (const Node other : graph[node]) {
      degree_profiles[node][3] +=
          degree_profiles[other][1] / static_cast<float>(graph.degree(node));
    }
  }
  return degree_profiles;
}

struct WeightNorms {
  double largest = 0;
  double length = 0;
};

WeightNorms weight_norms(const Side& side) {
  double largest = std::numeric_limits<float>::min();
  double squares = largest * largest;
  const auto add = [&](double weight) {
    largest = std::max(largest, std::abs(weight));
    squares += weight * weight;
  };
  for (std::size_t arc = 0; arc < side.arcs.size(); ++arc) add(side.weight(arc));
  for (const float loop : side.graph->loops) add(loop);
  return {largest, std::sqrt(squares)};
}

/// The largest power of two that keeps `size` within `bits`; whole weights then stay exact.
double level_scale(double size, int bits) { return std::exp2(std::floor(bits - std::log2(size))); }

void set_levels(Side& side, double scale) {
  const auto set = [scale](Arc& arc, double weight) {
    arc.worth = 1;
    arc.level = static_cast<std::int32_t>(std::lround(weight * scale));
  };
  for (std::size_t arc = 0; arc < side.arcs.size(); ++arc) set(side.arcs[arc], side.weight(arc));
  for (std::size_t node = 0; node < side.loops.size(); ++node) {
    set(side.loops[node], side.graph->loops[node]);
  }
  side.degree_roots.clear();
}

FixedScore peak_of(std::span<const Arc> arcs, Rule rule) {
  FixedScore peak = 0;
  for (const Arc& arc : arcs) {
    if (rule == Rule::minimum) {
      peak += std::max(0, arc.level);
    } else if (rule == Rule::product) {
      peak += FixedScore{arc.level} * arc.level;
    } else {
      peak = std::max<FixedScore>(peak, arc.worth);
    }
  }
  return rule == Rule::product ? 1 + static_cast<FixedScore>(std::sqrt(peak)) : peak;
}

}  // namespace

Side::Side(const Links& links)
    : graph(&links),
      loops(links.loops.size()),
      degree_profiles(profile_nodes(links)),
      pinned(size()) {
  offsets.reserve(links.offsets.size());
  arcs.reserve(links.neighbours.size());
  const auto add = [&](ArcKey key, float weight) {
    if (weight == 0) return;
    arcs.push_back({.key = key});
    if (!links.weights.empty()) weights.push_back(weight);
  };
  for (Node node = 0; node < size(); ++node) {
    for (std::int64_t link = links.offsets[node]; link < links.offsets[node + 1]; ++link) {
      add(arc_key(links.neighbours[link], 0), links.weight(link).out);
      if (links.directed) add(arc_key(links.neighbours[link], 1), links.weight(link).in);
    }
    offsets.push_back(static_cast<std::int64_t>(arcs.size()));
  }
  const auto& layers = links.layers.of_arcs;
  for (Node node = 0; node < size() && !layers.empty(); ++node) {
    for (auto k = offsets[node]; k < offsets[node + 1]; ++k) {
      const Node other = node_of(arcs[k].key);
      arcs[k].layers =
          layers[way_of(arcs[k].key) == 0 ? links.find(node, other) : links.find(other, node)];
    }
  }
  if (std::ranges::all_of(weights, [](float weight) { return weight == 1; })) release(weights);
}

const Arc* Side::find(Node node, ArcKey key) const {
  const std::span<const Arc> row = (*this)[node];
  const auto found = std::ranges::lower_bound(row, key, {}, &Arc::key);
  return found != row.end() && found->key == key ? &*found : nullptr;
}

Model::Model(const LocalProblem& local)
    : problem(&local),
      a(local.a),
      b(local.b),
      clue_(local.bonus_without_types ? &local.bonus_without_types : &local.bonus) {
  for (std::size_t row = 0; row < local.pinned.size(); ++row) {
    if (local.pinned[row] != no_node) a.pinned[row] = b.pinned[local.pinned[row]] = 1;
  }
  for (Node row = 0; row < a.size(); ++row) {
    if (a.pinned[row] == 0) free_rows.push_back(row);
  }
  for (Node column = 0; column < b.size(); ++column) {
    if (b.pinned[column] == 0) free_columns.push_back(column);
  }
  constexpr std::int64_t largest_table = 1 << 18;
  if (!local.bonus || is_region() || std::int64_t{a.size()} * b.size() > largest_table) return;
  clue_table_.resize(a.size() * b.size());
  for (Node cell = 0; cell < std::ssize(clue_table_); ++cell)
    clue_table_[cell] = (*clue_)(cell / b.size(), cell % b.size());
}

void Model::aim_at(Objective objective) {
  const WeightNorms first = weight_norms(a);
  const WeightNorms second = weight_norms(b);
  if (objective == Objective::product) {
    // By Cauchy and Schwarz, no sum of products then passes 54 bits, which leaves room for
    // thresholds.
    rule = Rule::product;
    set_levels(a, level_scale(first.length, 27));
    set_levels(b, level_scale(second.length, 27));
  } else {
    rule = objective == Objective::overlap ? Rule::presence : Rule::minimum;
    const double scale = level_scale(std::max(first.largest, second.largest), 30);
    set_levels(a, scale);
    set_levels(b, scale);
  }
  complete = !problem->has_classes;
  bonus = nullptr;
  summarise();
  if (complete) return;
  // A forbidden pair costs more than its arcs can gain, so that a row is better off alone.
  FixedScore most = 0;
  for (const Side* side : {&a, &b}) {
    for (const Arc& loop : side->loops) most = std::max(most, std::abs(agree(loop, loop)));
  }
  bonus = [local = problem, of_rows = a.ideal, of_columns = b.ideal,
           more = most + static_cast<FixedScore>(edge)](Node row, Node column) {
    return local->allows(row, column) ? 0 : -(of_rows[row] + of_columns[column] + more);
  };
}

void Model::summarise() {
  std::array<double, 2> means{};
  for (Side* side : {&a, &b}) {
    side->peak.resize(side->size());
    side->ideal.assign(side->size(), 0);
    double total = 0;
    for (Node node = 0; node < side->size(); ++node) {
      side->peak[node] = peak_of((*side)[node], rule);
      for (const Arc& arc : (*side)[node]) side->ideal[node] += std::abs(agree(arc, arc));
      total += static_cast<double>(side->ideal[node]);
    }
    const double arcs = std::max(1.0, static_cast<double>(side->arcs.size()));
    double sum = 0;
    double squares = 0;
    for (const Arc& arc : side->arcs) {
      sum += arc.level;
      squares += 1.0 * arc.level * arc.level;
    }
    side->mean_level = sum / arcs;
    side->level_spread = std::sqrt(std::max(0.0, squares / arcs - std::pow(sum / arcs, 2)));
    means[side == &a ? 0 : 1] = total / arcs;
  }
  const double typical = rule == Rule::product   ? std::sqrt(means[0] * means[1])
                         : rule == Rule::minimum ? std::min(means[0], means[1])
                                                 : (means[0] + means[1]) / 2;
  edge = std::max(1.0, typical);
}

FixedScore Model::own_terms(Node row, Node column) const {
  FixedScore score = bonus ? bonus(row, column) : 0;
  if (!a.degree_roots.empty()) {
    const auto misfit = [&](int way) {
      const float gap = std::abs(a.degree_roots[row][way] - b.degree_roots[column][way]);
      return misfits[std::min(static_cast<std::size_t>(gap), misfits.size() - 1)];
    };
    score -= pair_cost + misfit(0) + misfit(1);
  }
  if (a.graph->loop(row) != 0 && b.graph->loop(column) != 0) {
    score += agree(a.loops[row], b.loops[column]);
  }
  return score;
}

}  // namespace fovea::matching::refining
