#include "matching/refine/patches.hpp"

#include <cmath>
#include <tuple>

#include "matching/graph/components.hpp"

namespace fovea::matching::refining {
namespace {

constexpr std::size_t most_spread = 48;  // arcs of one node along which heat passes
constexpr float own_share = 0.3F;        // of a site's heat; the rest comes from its neighbours
constexpr float vacancy_heat = 0.3F;
constexpr float least_heat = 0.01F;
constexpr std::int64_t small_component = 200;

}  // namespace

PatchFinder::PatchFinder(const Pairing& pairing, const Noise& noise)
    : pairing_(&pairing), model_(&pairing.model()), rows_(model_->a.size()), warmth_(sites()) {
  loss_rate_ = {static_cast<float>(noise.a.rate), static_cast<float>(noise.b.rate)};
  if (model_->rule != Rule::presence) loss_rate_ = {shortfall(model_->a), shortfall(model_->b)};
  // If one graph lies within the other, only its own lost arcs are a sign of error.
  const float worst = std::max(loss_rate_[0], loss_rate_[1]);
  blame_ = {std::pow(loss_rate_[1] / worst, 2.F), std::pow(loss_rate_[0] / worst, 2.F)};
  order_small_components();
}

/// The share of what a graph's arcs could score that they do not.
float PatchFinder::shortfall(const Side& side) const {
  double held = 0;
  double ideal = 1;
  for (const Node row : model_->free_rows)
    held += static_cast<double>(pairing_->holding(row).score);
  for (const Node node : &side == &model_->a ? model_->free_rows : model_->free_columns) {
    ideal += static_cast<double>(side.ideal[node]);
  }
  return static_cast<float>(std::clamp(1 - held / ideal, 1e-3, 1.0));
}

void PatchFinder::order_small_components() {
  std::vector<std::tuple<std::int64_t, std::int64_t, Node, Node>> order;
  for (const Side* side : {&model_->a, &model_->b}) {
    const Components components(*side->graph);
    std::vector<std::int64_t> nodes(side->size());
    std::vector<std::int64_t> arcs(side->size());
    for (Node node = 0; node < side->size(); ++node) {
      nodes[components.root[node]] += side->pinned[node] != 0 ? small_component : 1;
      arcs[components.root[node]] += side->degree(node);
    }
    for (Node node = 0; node < side->size(); ++node) {
      const Node root = components.root[node];
      if (nodes[root] >= small_component || arcs[root] == 0) continue;
      order.emplace_back(nodes[root], arcs[root], root, node + (side == &model_->a ? 0 : rows_));
    }
  }
  std::ranges::sort(order);
  place_in_small_.assign(sites(), no_node);
  for (const auto& [nodes, arcs, root, node] : order) {
    place_in_small_[node] = static_cast<Node>(small_.size());
    small_.push_back(node);
  }
}

std::pair<Node, Node> PatchFinder::nodes_of(Node site) const {
  return site < rows_ ? std::pair(site, pairing_->column_of(site))
                      : std::pair(no_node, site - rows_);
}

bool PatchFinder::is_vacant(Node site) const {
  return site >= rows_ || pairing_->holding(site).arcs == 0;
}

float PatchFinder::frustration(Node site) const {
  const auto [row, column] = nodes_of(site);
  if (row == no_node ? pairing_->row_of(column) != no_node : model_->a.pinned[row] != 0) return 0;
  const Pairing::Holding held = row == no_node ? Pairing::Holding{} : pairing_->holding(row);
  const auto excess = [&](const Side& side, Node node, int which) {
    if (node == no_node || side.degree(node) == 0) return 0.F;
    const auto degree = static_cast<float>(side.degree(node));
    // With weights, arcs that are conserved may still fit badly.
    const float kept =
        model_->rule == Rule::presence
            ? static_cast<float>(held.arcs)
            : degree * static_cast<float>(held.score) / static_cast<float>(side.ideal[node] + 1);
    // A small node is suspect for one lost arc, a large one only beyond the scatter of many.
    const float mean = std::min(loss_rate_[which], 0.5F) * degree;
    const float expected = 0.8F * mean + std::min(3.F, degree / 40) * std::sqrt(mean);
    return blame_[which] * std::clamp(degree - kept - expected, 0.F, degree) /
           std::sqrt(1 + degree);
  };
  return excess(model_->a, row, 0) + excess(model_->b, column, 1);
}

void PatchFinder::warm(Node site, float heat, Random& random) {
  Warmth& warmth = warmth_[site];
  const auto [row, column] = nodes_of(site);
  if (warmth.taken || (row != no_node && model_->a.pinned[row] != 0)) return;
  if (warmth.level == 0) {
    const float own = frustration(site) + (is_vacant(site) ? vacancy_heat : least_heat);
    warmth.level = own_share * own * (least_heat - std::log(static_cast<float>(random.uniform())));
    warmed_.push_back(site);
  }
  const Node degree = (row == no_node ? 0 : model_->a.degree(row)) +
                      (column == no_node ? 0 : model_->b.degree(column));
  warmth.level += (1 - own_share) * heat / static_cast<float>(std::max(1, degree));
  frontier_.emplace_back(warmth.level, site);
  std::ranges::push_heap(frontier_);
}

void PatchFinder::take(Node site, Patch& patch, Random& random) {
  warmth_[site].taken = true;
  const float heat = warmth_[site].level;
  const auto spread = [&](std::span<const Arc> arcs, auto site_of) {
    const std::size_t first = random.below(arcs.size());
    for (std::size_t k = 0; k < std::min(arcs.size(), most_spread); ++k) {
      warm(site_of(node_of(arcs[(first + k) % arcs.size()].key)), heat, random);
    }
  };
  const auto [row, column] = nodes_of(site);
  if (row != no_node) {
    patch.rows.push_back(row);
    spread(model_->a[row], [](Node other) { return other; });
    for (std::size_t k = 0;
         !model_->problem->favoured.empty() && k < model_->problem->favoured[row].size(); ++k) {
      warm(site_of_column(model_->problem->favoured[row][k]), heat, random);
    }
  }
  if (column != no_node) {
    patch.columns.push_back(column);
    spread(model_->b[column], [&](Node other) { return site_of_column(other); });
  }
}

/// No arc leads from a small component to the one that it should match, so sizes must.
void PatchFinder::warm_lookalikes(Node seed, std::size_t reach, Random& random) {
  const auto [row, column] = nodes_of(seed);
  Node centre = column == no_node ? no_node : place_in_small_[rows_ + column];
  if (centre == no_node && row != no_node) centre = place_in_small_[row];
  for (std::size_t tries = 0; centre != no_node && frontier_.empty() && tries < reach; ++tries) {
    const std::size_t place = centre + random.below(2 * (reach + tries)) - reach - tries;
    if (place >= small_.size()) continue;
    const Node site = small_[place] < rows_ ? small_[place] : site_of_column(small_[place] - rows_);
    const bool whole = !is_vacant(site) && pairing_->holding(site).arcs == model_->a.degree(site);
    if (!whole || frustration(site) > 0) warm(site, 0, random);
  }
}

Patch PatchFinder::grow(std::span<const Node> seeds, std::size_t size, Random& random,
                        std::vector<Node>& members) {
  Patch patch;
  warm(seeds.front(), 0, random);
  take(seeds.front(), patch, random);
  for (const Node seed : seeds.subspan(1)) warm(seed, 0, random);
  while (std::max(patch.rows.size(), patch.columns.size()) < size) {
    if (frontier_.empty()) warm_lookalikes(seeds.front(), size, random);
    if (frontier_.empty()) break;
    std::ranges::pop_heap(frontier_);
    const Node site = frontier_.back().second;
    frontier_.pop_back();
    if (!warmth_[site].taken) take(site, patch, random);
  }
  for (const Node site : warmed_) {
    if (std::exchange(warmth_[site], {}).taken) members.push_back(site);
  }
  warmed_.clear();
  frontier_.clear();
  return patch;
}

}  // namespace fovea::matching::refining
