#include "matching/refine/pairing.hpp"

namespace fovea::matching::refining {
namespace {

constexpr std::int64_t call_work = 12;  // what a call costs before it visits any arc

/// Without branches, since whether an arc is conserved cannot be predicted.
template <Rule rule>
FixedScore sum_agreements(const Arc* slots, ArcKey stamp, std::span<const Arc> arcs) {
  FixedScore sum = 0;
  for (const Arc& arc : arcs) {
    const Arc& slot = slots[arc.key];
    sum += agreement<rule>(slot, arc) & -static_cast<FixedScore>(slot.key == stamp);
  }
  return sum;
}

}  // namespace

Pairing::Pairing(const Model& model, const Matching& start)
    : model_(&model),
      column_of_(model.a.size(), no_node),
      row_of_(model.b.size(), no_node),
      holdings_(model.a.size()),
      reach_through_(model.b.size()),
      in_base_(model.a.size()) {
  // A spare slot at the end takes the arcs whose far end has no partner.
  row_marks_.slots.resize(arc_key(model.b.size() + 1, 0));
  column_marks_.slots.resize(arc_key(model.a.size() + 1, 0));
  for (Node column = 0; column < model.b.size(); ++column) {
    reach_through_[column] = full_reach / std::max(1, model.b.degree(column));
  }
  for (Node row = 0; row < model.a.size(); ++row) {
    if (model.a.pinned[row] != 0) join(row, model.problem->pinned[row]);
  }
  for (const Node row : model.free_rows) {
    const Node column = start.empty() ? no_node : start[row];
    if (column != no_node && row_of_[column] == no_node) join(row, column);
  }
  if (model.complete) fill_up(model.free_rows, model.free_columns);
  set_base();
}

void Pairing::mark(ArcIndex& marks, const Side& side, Node node, const Matching& image) {
  if (marks.owner == node) return;
  if (++marks.stamp == 0) {
    std::ranges::fill(marks.slots, Arc{});
    marks.stamp = 1;
  }
  marks.owner = node;
  const ArcKey stamp = marks.stamp;
  const auto spare = static_cast<ArcKey>(marks.slots.size() - 2);
  for (const Arc& arc : side[node]) {
    const ArcKey key = arc_key(image[node_of(arc.key)], way_of(arc.key));
    (marks.slots[std::min(key, spare)] = arc).key = stamp;
  }
  work_ += call_work + side.degree(node);
}

FixedScore Pairing::overlap(const ArcIndex& marks, std::span<const Arc> arcs) {
  work_ += call_work + std::ssize(arcs) * (model_->rule == Rule::presence ? 2 : 3) / 2;
  const Arc* slots = marks.slots.data();
  if (model_->rule == Rule::presence)
    return sum_agreements<Rule::presence>(slots, marks.stamp, arcs);
  if (model_->rule == Rule::minimum) return sum_agreements<Rule::minimum>(slots, marks.stamp, arcs);
  if (model_->rule == Rule::product) return sum_agreements<Rule::product>(slots, marks.stamp, arcs);
  return sum_agreements<Rule::closeness>(slots, marks.stamp, arcs);
}

FixedScore Pairing::support(Node row, Node column) {
  mark(row_marks_, model_->a, row, column_of_);
  return overlap(row_marks_, model_->b[column]);
}

bool Pairing::tempts(Node row, Node column, FixedScore sacrifice) {
  constexpr std::size_t probed_arcs = 24;
  constexpr double telling_edges = 10;  // expected among them, if the offer is good
  const FixedScore needed = holdings_[row].score - sacrifice - model_->pair_score(row, column);
  if (model_->ceiling(row, column) < needed) return false;
  mark(row_marks_, model_->a, row, column_of_);
  const std::span<const Arc> arcs = model_->b[column];
  const std::size_t probed = std::min(arcs.size(), probed_arcs + arcs.size() / 16);
  const FixedScore first = overlap(row_marks_, arcs.first(probed));
  const double expected = static_cast<double>(needed) * static_cast<double>(probed) /
                          static_cast<double>(arcs.size() + 1);
  if (expected > telling_edges * model_->edge && 4 * static_cast<double>(first) < expected)
    return false;
  return first + overlap(row_marks_, arcs.subspan(probed)) >= needed;
}

FixedScore Pairing::gain(Node row, Node column, FixedScore needed) {
  const Model& model = *model_;
  const Node own = column_of_[row];
  const Node rival = row_of_[column];
  const bool exchange = own != no_node && rival != no_node;
  const auto if_wanted = [&](FixedScore score) {
    return model.complete ? score : std::max<FixedScore>(score, 0);
  };
  work_ += call_work;

  FixedScore change = model.pair_score(row, column) - holdings_[row].score;
  if (rival != no_node) change -= holdings_[rival].score;
  FixedScore second = exchange ? model.pair_score(rival, own) : 0;
  const FixedScore second_ceiling = exchange ? if_wanted(second + model.ceiling(rival, own)) : 0;
  if (change + model.ceiling(row, column) + second_ceiling < needed) return hopeless;
  change += support(row, column);
  if (!exchange) return change;

  // An arc between the two rows was taken off twice, and is in neither row's support.
  const bool adjacent = row_marks_.find(arc_key(column, 0)) != nullptr ||
                        row_marks_.find(arc_key(column, 1)) != nullptr;
  if (!adjacent && change + second_ceiling < needed) return hopeless;
  mark(column_marks_, model.b, own, row_of_);
  for (ArcKey way = 0; adjacent && way < 2; ++way) {
    const Arc* between = row_marks_.find(arc_key(column, way));
    if (between == nullptr) continue;
    if (const Arc* before = column_marks_.find(arc_key(rival, way))) {
      change += model.agree(*between, *before);
    }
    if (const Arc* after = column_marks_.find(arc_key(rival, model.reverse(way)))) {
      second += model.agree(*between, *after);
    }
  }
  return change + if_wanted(second + overlap(column_marks_, model.a[rival]));
}

void Pairing::loose_ends(Node row, std::vector<ArcKey>& of_row, std::vector<ArcKey>& of_column) {
  const Node column = column_of_[row];
  mark(row_marks_, model_->a, row, column_of_);
  mark(column_marks_, model_->b, column, row_of_);
  of_row.clear();
  of_column.clear();
  for (const Arc& arc : model_->a[row]) {
    if (column_marks_.find(arc.key) == nullptr) of_row.push_back(arc.key);
  }
  for (const Arc& arc : model_->b[column]) {
    if (row_marks_.find(arc.key) == nullptr) of_column.push_back(arc.key);
  }
  work_ += call_work + model_->a.degree(row) + model_->b.degree(column);
}

/// Adds a pair's conserved arcs to the holdings at their far ends and to the score, or removes
/// them.
template <int sign>
void Pairing::book(Node row, Node column) {
  mark(row_marks_, model_->a, row, column_of_);
  Holding own{.score = sign > 0 ? model_->pair_score(row, column) : 0};
  for (const Arc& arc : model_->b[column]) {
    const Arc* image = row_marks_.find(arc.key);
    if (image == nullptr) continue;
    const Node other = row_of_[node_of(arc.key)];
    const FixedScore value = model_->agree(*image, arc);
    Holding& far = holdings_[other];
    if (in_trial_) undo_.push_back({other, node_of(arc.key), far});
    far.score += sign * value;
    far.arcs += sign;
    far.reach += sign * reach_through_[column];
    own.score += value;
    own.arcs += 1;
    own.reach += reach_through_[node_of(arc.key)];
  }
  work_ += call_work + model_->b.degree(column) + 3 * std::int64_t{own.arcs};
  if (in_trial_) undo_.push_back({row, column_of_[row], holdings_[row]});
  score_ += sign > 0 ? own.score : -holdings_[row].score;
  holdings_[row] = sign > 0 ? own : Holding{};
}

void Pairing::set_column(Node row, Node column) {
  if (in_base_[row] == 0) {
    in_base_[row] = 1;
    base_.push_back({row, column_of_[row]});
  }
  if (column_of_[row] != no_node) row_of_[column_of_[row]] = no_node;
  if (column != no_node) row_of_[column] = row;
  column_of_[row] = column;
  // A row's marks do not depend on its own column.
  if (row_marks_.owner != row) row_marks_.owner = no_node;
  column_marks_.owner = no_node;
}

void Pairing::join(Node row, Node column) {
  book<1>(row, column);
  set_column(row, column);
}

void Pairing::part(Node row) {
  if (column_of_[row] == no_node) return;
  book<-1>(row, column_of_[row]);
  set_column(row, no_node);
}

void Pairing::place(Node row, Node column) {
  const Node own = column_of_[row];
  if (own == column) return;
  part(row);
  if (column == no_node) return;
  if (const Node rival = row_of_[column]; rival != no_node) {
    part(rival);
    if (own != no_node) join(rival, own);
  }
  join(row, column);
}

void Pairing::drop_if_idle(Node row) {
  if (!model_->complete && holdings_[row].score <= 0) part(row);
}

void Pairing::fill_up(std::span<const Node> rows, std::span<const Node> columns) {
  auto column = columns.begin();
  for (const Node row : rows) {
    if (column_of_[row] != no_node) continue;
    while (column != columns.end() && row_of_[*column] != no_node) ++column;
    if (column == columns.end()) return;
    join(row, *column);
  }
}

void Pairing::begin_trial() {
  in_trial_ = true;
  score_before_trial_ = score_;
  undo_.clear();
}

void Pairing::cancel_trial() {
  std::for_each(undo_.rbegin(), undo_.rend(), [this](const Undo& step) {
    if (column_of_[step.row] != step.column) set_column(step.row, step.column);
    holdings_[step.row] = step.holding;
  });
  work_ += 2 * std::ssize(undo_);
  score_ = score_before_trial_;
  in_trial_ = false;
}

void Pairing::set_base() {
  for (const Placement& old : base_) in_base_[old.row] = 0;
  base_.clear();
  // Whether marks are fresh changes the work counted, which must not depend on what came before.
  row_marks_.owner = column_marks_.owner = no_node;
}

std::vector<Placement> Pairing::changes() const {
  std::vector<Placement> changed;
  for (const auto& [row, column] : base_) {
    if (column_of_[row] != column) changed.push_back({row, column_of_[row]});
  }
  std::ranges::sort(changed, {}, &Placement::row);
  return changed;
}

void Pairing::return_to_base() {
  for (const auto& [row, column] : base_) {
    if (column_of_[row] != column) part(row);
  }
  for (const auto& [row, column] : base_) {
    if (column_of_[row] != column) join(row, column);
  }
  set_base();
}

}  // namespace fovea::matching::refining
