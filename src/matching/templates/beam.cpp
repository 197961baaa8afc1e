#include "matching/templates/beam.hpp"

#include <algorithm>
#include <cmath>

#include "core/random.hpp"

namespace fovea::matching::templates {
namespace {

// An outlook is in edges. A missing neighbour is a sure loss, but it is charged again when its turn
// comes. Among equals, a column of higher degree leaves more room, and noise varies the searches.
constexpr float cost_of_missing_neighbour = 0.7F;
constexpr float worth_of_log_degree = 0.1F;
constexpr float outlook_noise = 0.1F;
/// A state has at most this many times its even share of the next beam as children.
constexpr std::size_t children_per_share = 3;

}  // namespace

Beam::Beam(const Problem& problem)
    : problem_(problem),
      columns_with_(problem.supply.size()),
      notes_(problem.large.size()),
      needed_(problem.supply.size()) {
  // The nodes of a label that is short share list 0, which has all columns that can be spared.
  std::vector<std::pair<std::uint64_t, Node>> ranked;
  for (Node column = 0; column < problem.large.size(); ++column) {
    const std::uint64_t degree = problem.large.degree(column);
    ranked.emplace_back(degree << 32 | keyed_bits(problem.seed, column) >> 32, column);
  }
  std::ranges::sort(ranked, std::greater{});
  for (const auto& [rank, column] : ranked) {
    const std::int32_t label = problem.large_labels[column];
    if (label != 0) columns_with_[label].push_back(column);
    if (problem.supply[label] != 0 || label == 0) columns_with_[0].push_back(column);
  }
}

/// Next comes the node with most links to placed ones, so that wrong choices show early.
std::vector<Node> Beam::order_of(const Fit& fit) {
  constexpr float weight_of_placed = 1e4F;
  constexpr float after_all_others = -1e9F;
  std::vector<float> scores(fit.size());
  std::vector<Node> order;
  for (Node node = 0; node < std::ssize(fit); ++node) {
    if (fit[node] != no_node) continue;
    order.push_back(node);
    const auto weight =
        static_cast<float>(problem_.small.degree(node) + 2 * problem_.core_degrees[node]);
    scores[node] = weight * static_cast<float>(unit_interval(keyed_bits(key_, node)));
    // A seed needs no search, and a node of a short label must not take what others need.
    if (columns_with_[problem_.labels[node]].size() == 1) scores[node] += weight_of_placed;
    for (const Node other : problem_.small[node]) {
      if (fit[other] != no_node) scores[node] += weight_of_placed;
    }
    if (problem_.is_short(node)) scores[node] += after_all_others;
  }
  for (auto next = order.begin(); next != order.end(); ++next) {
    std::iter_swap(next, std::ranges::max_element(next, order.end(), {},
                                                  [&](Node node) { return scores[node]; }));
    for (const Node other : problem_.small[*next]) scores[other] += weight_of_placed;
    work_ += order.end() - next;
  }
  work_ += std::ssize(fit);
  return order;
}

bool Beam::admits(Node column) const {
  const std::int32_t label = problem_.large_labels[column];
  if (!problem_.is_short(node_)) return label == problem_.labels[node_];
  return label == 0 || problem_.supply[label] != 0;
}

float Beam::outlook(Node column) {
  ColumnNotes& notes = notes_[column];
  if (std::exchange(notes.outlook_step, step_) == step_) return notes.outlook;
  auto missing = std::ssize(wanted_labels_);
  for (const std::int32_t label : wanted_labels_) ++needed_[label];
  const auto around = problem_.large[column];
  for (auto other = around.begin(); other != around.end() && missing > 0; ++other, ++work_) {
    std::int32_t& needed = needed_[problem_.large_labels[*other]];
    if (needed == 0) continue;
    --needed;
    --missing;
  }
  for (const std::int32_t label : wanted_labels_) needed_[label] = 0;
  const bool wants_room = !problem_.induced && !wanted_labels_.empty();
  work_ += 12 + std::ssize(wanted_labels_);
  notes.outlook =
      cost_of_missing_neighbour * static_cast<float>(missing) -
      (wants_room ? worth_of_log_degree * std::log1p(static_cast<float>(around.size())) : 0) +
      outlook_noise * static_cast<float>(unit_interval(keyed_bits(key_, node_, column)));
  // On a column of its own label, even a node whose label is short is better placed.
  if (problem_.large_labels[column] != problem_.labels[node_]) notes.outlook += 2 * outlook_noise;
  return notes.outlook;
}

void Beam::take_up(Node node, const Fit& fit, std::size_t quota) {
  node_ = node;
  ++step_;
  anchors_.clear();
  wanted_labels_.clear();
  arcs_to_anchors_ = 0;
  for (const Node other : problem_.small[node]) {
    if (other == node) continue;
    if (fit[other] == no_node && steps_[other] == no_node) {
      if (!problem_.is_short(other)) wanted_labels_.push_back(problem_.labels[other]);
      continue;
    }
    anchors_.push_back({problem_.small.find(other, node), other});
    arcs_to_anchors_ += static_cast<std::int32_t>(problem_.small_arcs[anchors_.back().link].size());
  }
  // Half of the jumps go to the largest hubs, and half to a random stretch of the other columns.
  constexpr std::size_t looked_at_per_jump = 8;
  const auto& columns = columns_with_[problem_.is_short(node) ? 0 : problem_.labels[node]];
  const std::size_t count = std::min(columns.size(), looked_at_per_jump * quota + fit.size());
  const std::size_t skipped = Random(keyed_bits(key_, node)).below(columns.size() - count + 1);
  jumps_everywhere_ = count == columns.size();
  jumps_.clear();
  for (std::size_t k = 0; k < count; ++k) {
    const Node column = columns[k < count / 2 ? k : k + skipped];
    jumps_.push_back({column, 0, outlook(column)});
  }
  std::ranges::sort(jumps_, {}, &ColumnChoice::outlook);
  work_ += 16 * std::ssize(jumps_);
}

std::span<const Beam::ColumnChoice> Beam::offers_beside(PlacedNeighbour& anchor, Node column) {
  const auto [at, is_new] = anchor.offers.try_emplace(column);
  std::vector<ColumnChoice>& offers = at.value();
  if (!is_new) return offers;
  std::int64_t image = problem_.large.offsets[column];
  for (const Node other : problem_.large[column]) {
    const int kept = admits(other) ? problem_.kept(anchor.link, image) : 0;
    if (kept > 0) offers.push_back({other, kept, outlook(other)});
    ++image;
  }
  if (anchors_.size() == 1) {
    std::ranges::sort(offers, {}, [](const ColumnChoice& one) {
      return one.outlook - static_cast<float>(one.kept);
    });
  }
  work_ += 32 + problem_.large.degree(column) + 12 * std::ssize(offers);
  return offers;
}

/// Leaves in `offers_` the free columns beside the anchors' columns, and a few elsewhere.
void Beam::gather_offers(std::span<const Node> columns, const Fit& fit, std::size_t quota,
                         bool may_jump) {
  ++visit_;
  for (const Node column : columns) notes_[column].taken_visit = visit_;
  offers_.clear();
  work_ += 16 + std::ssize(columns);
  // Returns false if it stopped at `most` offers.
  const auto add = [&](std::span<const ColumnChoice> offers, std::size_t most) {
    for (const ColumnChoice& offer : offers) {
      work_ += 2;
      if (is_taken(offer.column)) continue;
      ColumnNotes& notes = notes_[offer.column];
      if (notes.offer_visit == visit_) {
        offers_[notes.offer].kept += offer.kept;
        continue;
      }
      if (offers_.size() >= most) return false;
      notes.offer_visit = visit_;
      notes.offer = static_cast<std::int32_t>(offers_.size());
      offers_.push_back(offer);
    }
    return true;
  };
  const std::size_t most = problem_.induced ? 4 * quota : quota;
  for (PlacedNeighbour& anchor : anchors_) {
    const Node column =
        fit[anchor.node] != no_node ? fit[anchor.node] : columns[steps_[anchor.node]];
    if (add(offers_beside(anchor, column), anchors_.size() == 1 ? most : SIZE_MAX)) continue;
    was_exhaustive_ = false;
    return;
  }
  if (may_jump && !(add(jumps_, most) && jumps_everywhere_)) was_exhaustive_ = false;
}

std::int32_t Beam::misfit_of(const ColumnChoice& offer) {
  std::int32_t misfit = arcs_to_anchors_ - offer.kept;
  const std::int64_t loop = problem_.small.find(node_, node_);
  if (loop >= 0 || problem_.induced) {
    misfit += problem_.misfit(loop, problem_.large.find(offer.column, offer.column));
  }
  if (!problem_.induced) return misfit;
  std::int64_t image = problem_.large.offsets[offer.column];
  for (const Node other : problem_.large[offer.column]) {
    if (is_taken(other)) misfit += static_cast<std::int32_t>(problem_.large_arcs[image].size());
    ++image;
  }
  work_ += 2 * problem_.large.degree(offer.column);
  return misfit - offer.kept;
}

void Beam::keep_best(std::size_t first, std::size_t count) {
  if (children_.size() <= first + count) return;
  const auto begin = children_.begin() + first;
  work_ += 4 * (children_.end() - begin);
  std::ranges::nth_element(begin, begin + count, children_.end(), {}, &PartialFit::rank);
  children_.resize(first + count);
  was_exhaustive_ = false;
}

bool Beam::complete(Fit& fit, int width, std::int64_t bound, std::uint64_t key) {
  key_ = key;
  was_exhaustive_ = true;
  const std::vector<Node> order = order_of(fit);
  const Fit kept = fit;
  const auto mark_kept = [&](std::int64_t visit) {
    for (const Node column : kept) {
      if (column != no_node) notes_[column].taken_visit = visit;
    }
  };
  mark_kept(INT64_MAX);
  steps_.assign(fit.size(), no_node);
  std::vector<PartialFit> states(1);
  std::vector<Node> columns;  // For each state, those of the nodes placed so far.
  std::vector<Node> longer;
  for (std::size_t step = 0; step < order.size() && !states.empty(); ++step) {
    const std::size_t quota = children_per_share * width / states.size();
    take_up(order[step], fit, quota);
    children_.clear();
    for (std::int32_t parent = 0; parent < std::ssize(states); ++parent) {
      const PartialFit& state = states[parent];
      gather_offers(std::span(columns).subspan(parent * step, step), fit, quota,
                    state.misfit + arcs_to_anchors_ < bound);
      const std::size_t first = children_.size();
      for (const ColumnChoice& offer : offers_) {
        const std::int32_t misfit = misfit_of(offer);
        if (state.misfit + misfit >= bound) continue;
        children_.push_back({state.rank + static_cast<float>(misfit) + offer.outlook,
                             state.misfit + misfit, parent, offer.column});
      }
      work_ += 2 * std::ssize(offers_);
      keep_best(first, quota);
    }
    keep_best(0, width);
    longer.clear();
    for (const PartialFit& child : children_) {
      const auto before = columns.begin() + child.parent * step;
      longer.insert(longer.end(), before, before + step);
      longer.push_back(child.column);
    }
    columns.swap(longer);
    states.swap(children_);
    steps_[order[step]] = static_cast<Node>(step);
  }
  mark_kept(0);
  if (states.empty()) return false;
  const auto best = std::ranges::min_element(
      states, {}, [](const PartialFit& state) { return std::pair(state.misfit, state.rank); });
  for (std::size_t step = 0; step < order.size(); ++step) {
    fit[order[step]] = columns[(best - states.begin()) * order.size() + step];
  }
  return true;
}

}  // namespace fovea::matching::templates
