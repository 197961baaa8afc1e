#include "matching/refine/cascade.hpp"

#include <cmath>

namespace fovea::matching::refining {
namespace {

constexpr double fewest_moves = 3.5;
constexpr double least_tolerance = 0.8;
constexpr double most_moves = 200;
constexpr double most_tolerance = 12;
constexpr std::size_t most_openings = 12;  // that one follower looks at

}  // namespace

Cascade::Cascade(Pairing& pairing)
    : pairing_(&pairing), model_(&pairing.model()), placed_in_(model_->a.size()) {}

bool Cascade::can_move(Node row) const {
  return row == no_node || (placed_in_[row] != attempt_ && model_->a.pinned[row] == 0 &&
                            pairing_->holding(row).arcs <= tolerance_);
}

void Cascade::move(Node row, Node column) {
  const Node displaced = pairing_->row_of(column);
  pairing_->place(row, column);
  pairing_->charge(2 * model_->pair_work());
  placed_in_[row] = attempt_;
  leaders_.push_back(row);
  if (displaced != no_node) leaders_.push_back(displaced);
  --moves_left_;
}

/// The loose end of the leader's column where a follower fits best, now and by its degree.
Node Cascade::best_opening(ArcKey follower, Random& random) {
  const Node row = node_of(follower);
  const Node degree = model_->a.degree(row);
  Node best = no_node;
  double record = -std::numeric_limits<double>::infinity();
  const std::size_t first = random.below(openings_.size());
  for (std::size_t k = 0; k < std::min(openings_.size(), most_openings); ++k) {
    const ArcKey opening = openings_[(first + k) % openings_.size()];
    const Node column = node_of(opening);
    const Node other = model_->b.degree(column);
    pairing_->charge(6);
    if (way_of(opening) != way_of(follower) || column == pairing_->column_of(row) ||
        other > 4 * (degree + tolerance_) || !can_move(pairing_->row_of(column))) {
      continue;
    }
    double fit = 0.7 * std::min(degree, other) - 0.3 * std::abs(degree - other) + random.uniform();
    if (openings_.size() > 1) {
      pairing_->charge(model_->pair_work());
      const FixedScore now = pairing_->support(row, column) + model_->pair_score(row, column);
      fit += static_cast<double>(now) / model_->edge;
    }
    if (fit > record) {
      record = fit;
      best = column;
    }
  }
  return best;
}

/// Returns whether the cascade should go on.
bool Cascade::pull_followers(Node leader, Random& random) {
  if (pairing_->column_of(leader) == no_node) return true;
  pairing_->loose_ends(leader, followers_, openings_);
  if (openings_.empty()) return true;
  random.shuffle(followers_);
  for (const ArcKey follower : followers_) {
    if (!can_move(node_of(follower))) continue;
    const Node column = best_opening(follower, random);
    if (column == no_node) continue;
    move(node_of(follower), column);
    if (pairing_->score() >= goal_ || pairing_->score() < lowest_score_ || moves_left_ == 0)
      return false;
  }
  return true;
}

bool Cascade::choose_limits(Node row, Node column, Random& random) {
  const Node degree = model_->a.degree(row);
  const Node other = model_->b.degree(column);
  const Node rival = pairing_->row_of(column);
  const int held =
      std::max(pairing_->holding(row).arcs, rival == no_node ? 0 : pairing_->holding(rival).arcs);
  if (held > most_tolerance || std::max(degree, other) > 2 * std::min(degree, other) + 1)
    return false;
  // Both limits have heavy tails: most cascades are cheap, and a few may go far.
  tolerance_ = static_cast<int>(std::min(most_tolerance, least_tolerance / random.uniform()));
  moves_left_ = static_cast<int>(std::min(most_moves, fewest_moves / random.uniform()));
  return held <= tolerance_ + 2;
}

void Cascade::attempt(Node row, Node column, FixedScore needed, Random& random) {
  ++attempt_;
  pairing_->charge(30);
  goal_ = pairing_->score() + needed;
  // Halfway through exchanging two cliques, the arcs lost grow with the square of their size.
  lowest_score_ =
      goal_ - static_cast<FixedScore>(model_->edge * (2.5 + tolerance_ * (2 + tolerance_ / 2.0)));
  leaders_.clear();
  pairing_->begin_trial();
  move(row, column);
  std::size_t next = 0;  // the list of leaders grows meanwhile
  while (next < leaders_.size() && pull_followers(leaders_[next], random)) ++next;
  if (pairing_->score() >= goal_) {
    pairing_->keep_trial();
  } else {
    pairing_->cancel_trial();
  }
}

}  // namespace fovea::matching::refining
