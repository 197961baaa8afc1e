#include "matching/refine/decision.hpp"

#include <tuple>

namespace fovea::matching::refining {
namespace {

constexpr std::size_t offered_choices = 4;
constexpr float head_start = 1.1F;
constexpr double edges_for_a_row = 30;  // that are worth as much as one more row right
constexpr int decoding_sweeps = 24;
constexpr std::int64_t decoding_work = 8000;  // for each row

/// The members of each orbit, as lists that start at the leaders.
std::vector<Node> next_in_orbit(const Orbits& orbits) {
  std::vector<Node> next(orbits.leader.size(), no_node);
  for (auto node = static_cast<Node>(next.size()); node-- > 0;) {
    if (orbits.leader[node] != node) next[node] = std::exchange(next[orbits.leader[node]], node);
  }
  return next;
}

/// Takes pairs in order of probability, with a head start for those of `likeliest`.
Matching assign_greedily(const Symmetry& symmetry, const Marginals& marginals,
                         const Matching& likeliest) {
  std::vector<std::tuple<float, bool, Node, Node>> order;  // -probability, whole orbits, pair
  for (Node row = 0; row < std::ssize(likeliest); ++row) {
    if (likeliest[row] != no_node) {
      order.emplace_back(-head_start * marginals(row, likeliest[row]), false, row, likeliest[row]);
    }
    if (symmetry.rows.leader[row] != row) continue;
    for (const auto& [column, probability] : marginals.choices(row)) {
      order.emplace_back(-probability, true, row, column);
    }
  }
  std::ranges::sort(order);

  Matching partner(likeliest.size(), no_node);
  std::vector<char> taken(symmetry.columns.leader.size());
  const std::vector<Node> next_row = next_in_orbit(symmetry.rows);
  const std::vector<Node> next_column = next_in_orbit(symmetry.columns);
  // The first members of each orbit that may still be free.
  std::vector<Node> rows = symmetry.rows.leader;
  std::vector<Node> columns = symmetry.columns.leader;
  const auto offer = [&](Node row, Node column) {
    if (partner[row] != no_node || taken[column] != 0) return;
    partner[row] = column;
    taken[column] = 1;
  };
  for (const auto& [key, whole_orbits, first, second] : order) {
    if (!whole_orbits) offer(first, second);
    for (Node &row = rows[first], &column = columns[second];
         whole_orbits && row != no_node && column != no_node;) {
      offer(row, column);
      if (partner[row] != no_node) row = next_row[row];
      if (taken[column] != 0) column = next_column[column];
    }
  }
  return partner;
}

std::vector<Marginals::Choice> best_choices(const Marginals& marginals, Node row,
                                            std::size_t count) {
  const auto seen = marginals.choices(row);
  std::vector<Marginals::Choice> best(std::min(count, seen.size()));
  std::ranges::partial_sort_copy(seen, best, [](const auto& x, const auto& y) {
    return std::pair(-x.probability, x.column) < std::pair(-y.probability, y.column);
  });
  return best;
}

}  // namespace

Matching decode(Model model, const Symmetry& symmetry, const Marginals& marginals,
                const Matching& likeliest, std::uint64_t key) {
  const double certainty = edges_for_a_row * model.edge;
  model.a.degree_roots.clear();
  model.bonus = [&, known = model.bonus](Node row, Node column) {
    return static_cast<FixedScore>(certainty * marginals(row, column)) +
           (known ? known(row, column) : 0);
  };
  Pairing pairing(model, assign_greedily(symmetry, marginals, likeliest));

  std::vector<Node> open;
  std::vector<std::vector<Node>> offered(likeliest.size());
  for (const Node row : model.free_rows) {
    if (pairing.column_of(row) == likeliest[row] && marginals.choices(row).size() <= 1) continue;
    open.push_back(row);
    for (const auto& choice : best_choices(marginals, row, offered_choices)) {
      offered[row].push_back(choice.column);
    }
  }
  Sampler sampler(pairing, symmetry, [] { return false; });
  sampler.favour(offered);
  sampler.begin(open, model.free_columns, key);
  sampler.anneal({.hot = 0.01,
                  .cold = 0.01,
                  .sweeps = decoding_sweeps,
                  .work = decoding_work * (std::ssize(open) + 1000)});
  pairing.fill_up(model.free_rows, model.free_columns);
  return pairing.matching();
}

std::vector<float> rate_partners(const Model& model, const Marginals& marginals,
                                 const Matching& partner, float trust) {
  std::vector<float> confidence(partner.size());
  Node left_over = std::max(model.a.size(), model.b.size());
  for (Node row = 0; row < model.a.size(); ++row) {
    if (partner[row] != no_node) confidence[row] = marginals(row, partner[row]);
    left_over -= confidence[row] > 0 ? 1 : 0;
  }
  // Nodes that no sample placed are paired by elimination, and those with arcs may well be absent.
  for (Node row = 0; row < model.a.size(); ++row) {
    if (partner[row] == no_node || !marginals.choices(row).empty()) continue;
    const bool isolated = model.a.degree(row) + model.b.degree(partner[row]) == 0;
    confidence[row] = trust * (isolated ? 1.F : 0.5F) / static_cast<float>(left_over);
  }
  for (Node row = 0; row < model.a.size(); ++row) {
    if (model.a.pinned[row] != 0) confidence[row] = 1;
  }
  return confidence;
}

std::vector<Alternative> list_alternatives(const Symmetry& symmetry, const Marginals& marginals,
                                           const Matching& partner, int count) {
  std::vector<Alternative> list;
  if (count <= 0) return list;
  const std::vector<Node> next = next_in_orbit(symmetry.columns);
  for (Node row = 0; row < std::ssize(partner); ++row) {
    int left = count;
    for (const auto& [leader, probability] : best_choices(marginals, row, count + std::size_t{1})) {
      for (Node column = leader; column != no_node && left > 0; column = next[column]) {
        if (column == partner[row]) continue;
        list.push_back({row, column, probability});
        --left;
      }
    }
  }
  return list;
}

}  // namespace fovea::matching::refining
