#include "matching/refine/parts.hpp"

#include <tsl/robin_map.h>

#include "matching/graph/disjoint_sets.hpp"

namespace fovea::matching::refining {
namespace {

/// What an arc of A scores if its ends go to two columns.
FixedScore arc_score(const Model& model, const Arc& arc, Node near, Node far) {
  if (near == no_node || far == no_node) return 0;
  const Arc* image = model.b.find(near, arc_key(far, way_of(arc.key)));
  return image == nullptr ? 0 : model.agree(arc, *image);
}

/// Joins changes that pass a column on, or that gain more together than apart.
DisjointSets link_changes(Pairing& base, std::span<const Placement> changes) {
  const Model& model = base.model();
  tsl::robin_map<Node, Node> index(4 * changes.size());
  for (Node k = 0; k < std::ssize(changes); ++k) index[changes[k].row] = k;
  DisjointSets sets(changes.size());
  for (Node k = 0; k < std::ssize(changes); ++k) {
    const auto [row, fresh] = changes[k];
    if (fresh != no_node && base.row_of(fresh) != no_node)
      sets.unite(k, index.at(base.row_of(fresh)));
  }
  for (Node k = 0; k < std::ssize(changes); ++k) {
    const auto [row, fresh] = changes[k];
    const Node old = base.column_of(row);
    base.charge(50 + 4 * std::int64_t{model.a.degree(row)});
    for (const Arc& arc : model.a[row]) {
      if (node_of(arc.key) > row) break;
      const auto other = index.find(node_of(arc.key));
      if (other == index.end() || sets.root(k) == sets.root(other->second)) continue;
      const Node far_old = base.column_of(other->first);
      const Node far_fresh = changes[other->second].column;
      const FixedScore together =
          arc_score(model, arc, fresh, far_fresh) + arc_score(model, arc, old, far_old);
      const FixedScore apart =
          arc_score(model, arc, fresh, far_old) + arc_score(model, arc, old, far_fresh);
      if (static_cast<double>(together - apart) > model.edge / 4) sets.unite(k, other->second);
      base.charge(60);
    }
  }
  return sets;
}

bool try_part(Pairing& pairing, std::span<const Placement> part) {
  const FixedScore before = pairing.score();
  pairing.begin_trial();
  for (const auto& [row, column] : part) {
    // In a complete matching, a row loses its column only by being displaced.
    if (column != no_node || !pairing.model().complete) pairing.place(row, column);
  }
  const bool better = pairing.score() > before;
  if (better) {
    pairing.keep_trial();
  } else {
    pairing.cancel_trial();
  }
  return better;
}

}  // namespace

Parts harvest(Pairing& pairing) {
  const std::vector<Placement> changes = pairing.changes();
  pairing.return_to_base();
  DisjointSets sets = link_changes(pairing, changes);
  std::vector<std::pair<Node, Node>> order;  // part, then change
  order.reserve(changes.size());
  for (Node k = 0; k < std::ssize(changes); ++k) order.emplace_back(sets.root(k), k);
  std::ranges::sort(order);

  Parts parts;
  std::size_t first = 0;
  for (std::size_t k = 0; k < order.size(); ++k) {
    parts.push_back(changes[order[k].second]);
    if (k + 1 < order.size() && order[k + 1].first == order[k].first) continue;
    if (try_part(pairing, std::span(parts).subspan(first))) {
      parts.emplace_back();
      first = parts.size();
    }
    parts.resize(first);
  }
  pairing.return_to_base();
  return parts;
}

void adopt(Pairing& pairing, std::span<const Placement> parts) {
  for (auto first = parts.begin(); first != parts.end();) {
    const auto last = std::ranges::find(first, parts.end(), no_node, &Placement::row);
    try_part(pairing, {first, last});
    first = last + 1;
  }
}

}  // namespace fovea::matching::refining
