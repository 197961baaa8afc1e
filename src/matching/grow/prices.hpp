#pragma once

#include <span>
#include <vector>

#include "core/shared_array.hpp"
#include "matching/grow/row.hpp"

namespace fovea::matching {

/// A claim or a price that moves by less, in nats, is not passed on.
inline constexpr float noticed_change = 0.1F;

/// A row's bid for a column: its log odds if it had no rivals. `impossible` withdraws it.
struct Claim {
  Node column;
  Node row;  ///< Global.
  float log_odds;
};

/// The columns that are firmly held, a bit each, so that a hub's list is sifted within the cache.
struct TakenColumns {
  static constexpr unsigned per_word = 8;
  [[nodiscard]] bool operator[](Node column) const {
    const auto place = static_cast<unsigned>(column);
    return (words[place / per_word] >> place % per_word & 1U) != 0;
  }
  std::span<const std::uint8_t> words;
};

/// Where rows compete for columns, by belief propagation for a one-to-one matching:
///
///     claim(i, a) = u(i, a) - log(1 + sum over b != a of exp(u(i, b) - price(i, b)))
///     price(i, a) = log(1 + sum over j != i of exp(claim(j, a)))
///
/// Each column's owner keeps its claims, and the prices that
/// follow from them are held once on each node.
class ColumnPrices {
 public:
  static constexpr std::uint8_t firmly_held = 255;

  /// Collective.
  ColumnPrices(const Machine& machine, Partition rows, Node columns);

  /// The log of one plus the odds of all claims but this row's own.
  [[nodiscard]] float price(Node column, Node row, float own_claim) const {
    const Price& price = prices_[column];
    if (!price.claimed) return 0;
    if (price.leader == row) return price.others;
    const float all = log_sum(price.best, price.others);
    return own_claim < all - 8 ? all
                               : std::max(price.best, all + std::log1p(-odds_of(own_claim - all)));
  }
  /// For each column, the chance that some row has it, in a byte. Only a claim too strong to
  /// rest on a single link makes it `firmly_held`.
  [[nodiscard]] std::span<const std::uint8_t> held() const { return held_.values(); }
  [[nodiscard]] TakenColumns taken() const { return {taken_.values()}; }
  void prefetch(Node column) const { __builtin_prefetch(&prices_[column]); }

  void post(const Claim& claim) { outbox_[columns_.owner(claim.column)].push_back(claim); }

  /// Takes in what was posted and sets prices. Collective.
  /// @return This rank's rows whose price has moved, counted from its first; some twice.
  std::vector<Node> clear();

  /// Gives each column that is still free to its best bidder, for good. Collective.
  /// @return Whether each of this rank's bids has won.
  std::vector<char> award(std::span<const Claim> bids);

  /// Forgets all claims and awards. Collective.
  void reset();

 private:
  struct Price {
    float best;
    float others;  ///< The log of one plus the odds of all claims but the best.
    Node leader;
    bool claimed;
  };
  /// A claim that does not lead, in a list that falls by odds.
  struct TrailingClaim {
    Node row;
    float log_odds;
    Node next;
  };

  void set_held(Node column, std::uint8_t held);
  void take_claims(Node column);
  Price store_claims(Node column);
  void reprice(std::span<const Claim> news);
  void award_posted();
  void publish();

  MPI_Comm comm_;
  Partition rows_;
  Partition columns_;
  SharedArray<Price> prices_;
  SharedArray<std::uint8_t> held_;
  SharedArray<std::uint8_t> taken_;
  LargeVector<Node> first_rival_;
  LargeVector<TrailingClaim> rivals_;
  Node first_unused_ = no_node;

  Outbox<Claim> outbox_;
  Outbox<Node> repriced_;
  std::vector<Claim> inbox_;
  std::vector<Claim> claims_;  ///< Of the column in hand.
};

}  // namespace fovea::matching
