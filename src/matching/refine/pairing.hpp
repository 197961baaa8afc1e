#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "matching/refine/model.hpp"

namespace fovea::matching::refining {

/// A row, and the column that it has or should have; `no_node` for none.
struct Placement {
  Node row = no_node;
  Node column = no_node;
};

/// A matching with its score kept up to date. Each operation costs the degrees of the nodes that
/// move, and nothing of their neighbours'.
class Pairing {
 public:
  /// What a row has from its present partner.
  struct Holding {
    FixedScore score = 0;
    std::int32_t arcs = 0;  ///< Conserved ones.
    /// The sum of 1 / degree over the conserved arcs' far ends in B, in units of 1 / `full_reach`:
    /// how readily the neighbours propose this partner.
    std::uint32_t reach = 0;
  };
  static constexpr std::uint32_t full_reach = 1U << 14;
  static constexpr FixedScore hopeless = std::numeric_limits<FixedScore>::min();

  Pairing(const Model& model, const Matching& start);

  [[nodiscard]] const Model& model() const { return *model_; }
  [[nodiscard]] const Matching& matching() const { return column_of_; }
  [[nodiscard]] Node column_of(Node row) const { return column_of_[row]; }
  [[nodiscard]] Node row_of(Node column) const { return row_of_[column]; }
  [[nodiscard]] const Holding& holding(Node row) const { return holdings_[row]; }
  [[nodiscard]] FixedScore score() const { return score_; }
  /// Arcs visited so far, or their equivalent: the clock by which budgets are spent.
  [[nodiscard]] std::int64_t work() const { return work_; }
  void charge(std::int64_t work) { work_ += work; }

  /// The change in score if `row` took `column` and left its own to that column's row, which may
  /// decline it. May answer `hopeless` for a change below `needed`. Cheapest for one row in turn.
  [[nodiscard]] FixedScore gain(Node row, Node column, FixedScore needed);
  /// Whether `row` would lose at most `sacrifice` at `column`. It may say no from a sample of the
  /// arcs, so that a well held row rejects most offers for a fraction of its degree.
  [[nodiscard]] bool tempts(Node row, Node column, FixedScore sacrifice);
  /// What the arcs of `row` would score at `column`.
  [[nodiscard]] FixedScore support(Node row, Node column);
  /// The arcs of a matched row, and of its column, that are not conserved.
  void loose_ends(Node row, std::vector<ArcKey>& of_row, std::vector<ArcKey>& of_column);

  /// Calls `visit(arc, image)` with the indices of each conserved arc of a row, in A and in B.
  template <class Visit>
  void for_each_conserved(Node row, Visit visit) const {
    if (holdings_[row].arcs == 0) return;
    for (const Arc& arc : model_->a[row]) {
      const ArcKey key = arc_key(column_of_[node_of(arc.key)], way_of(arc.key));
      if (const Arc* image = model_->b.find(column_of_[row], key)) {
        visit(model_->a.index_of(arc), model_->b.index_of(*image));
      }
    }
  }
  /// Asks the cache for what `gain` reads first of a column and its row.
  void prefetch(Node column) const {
    const Node rival = std::max(row_of_[column], 0);
    __builtin_prefetch(&holdings_[rival]);
    __builtin_prefetch(&model_->a.offsets[rival]);
    __builtin_prefetch(&model_->a.peak[rival]);
    __builtin_prefetch(&model_->b.peak[column]);
    __builtin_prefetch(model_->b.arcs.data() + model_->b.offsets[column]);
  }

  /// Gives `column` to `row`, whose old column goes to the row that it displaces.
  void place(Node row, Node column);
  /// Parts a row from a partner that brings it nothing, if the model allows.
  void drop_if_idle(Node row);
  /// Pairs those of the rows and columns that have no partner, in order, as far as they go.
  void fill_up(std::span<const Node> rows, std::span<const Node> columns);

  // A trial is a few moves that can be taken back for less than they cost.
  void begin_trial();
  void keep_trial() { in_trial_ = false; }
  void cancel_trial();

  // The base is a matching to compare with and return to, however many moves later.
  void set_base();
  /// The rows that differ from the base, ascending, with their present columns.
  [[nodiscard]] std::vector<Placement> changes() const;
  /// The rows that have moved, if only to come back, with their columns in the base.
  [[nodiscard]] std::span<const Placement> departures() const { return base_; }
  void return_to_base();

 private:
  /// A node's arcs, filed under the keys that they would have in the other graph.
  struct ArcIndex {
    std::vector<Arc> slots;  // a slot is in use if its key is `stamp`
    ArcKey stamp = 0;
    Node owner = no_node;
    [[nodiscard]] const Arc* find(ArcKey key) const {
      return slots[key].key == stamp ? &slots[key] : nullptr;
    }
  };
  struct Undo {
    Node row;
    Node column;
    Holding holding;
  };

  void mark(ArcIndex& marks, const Side& side, Node node, const Matching& image);
  [[nodiscard]] FixedScore overlap(const ArcIndex& marks, std::span<const Arc> arcs);
  template <int sign>
  void book(Node row, Node column);
  void join(Node row, Node column);
  void part(Node row);
  void set_column(Node row, Node column);

  const Model* model_;
  Matching column_of_;
  Matching row_of_;
  std::vector<Holding> holdings_;
  std::vector<std::uint32_t> reach_through_;  // for each column
  FixedScore score_ = 0;
  std::int64_t work_ = 0;
  ArcIndex row_marks_;
  ArcIndex column_marks_;

  bool in_trial_ = false;
  FixedScore score_before_trial_ = 0;
  std::vector<Undo> undo_;
  std::vector<Placement> base_;
  std::vector<char> in_base_;
};

}  // namespace fovea::matching::refining
