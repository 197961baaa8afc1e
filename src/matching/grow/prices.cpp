#include "matching/grow/prices.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "matching/graph/sorted.hpp"

namespace fovea::matching {
namespace {

constexpr float firm_claim = 10;
constexpr float awarded = 2 * certain;

bool outbids(const Claim& x, const Claim& y) {
  return std::tie(y.log_odds, x.row) < std::tie(x.log_odds, y.row);
}

/// By column, and otherwise in the order that they came.
std::vector<Claim> by_column(std::span<const Claim> claims) {
  static const hwy::Sorter sort;
  std::vector<std::uint64_t> keys(claims.size());
  for (std::size_t k = 0; k < keys.size(); ++k) {
    keys[k] = static_cast<std::uint64_t>(claims[k].column) << 32 | k;
  }
  sort(keys.data(), keys.size(), hwy::SortAscending());
  std::vector<Claim> sorted(claims.size());
  std::ranges::transform(keys, sorted.begin(), [&](std::uint64_t key) {
    return claims[static_cast<std::uint32_t>(key)];
  });
  return sorted;
}

}  // namespace

ColumnPrices::ColumnPrices(const Machine& machine, Partition rows, Node columns)
    : comm_(machine.comm),
      rows_(std::move(rows)),
      columns_(Partition::even(comm_, columns, TakenColumns::per_word)),
      prices_(machine, columns),
      held_(machine, columns),
      taken_(machine, columns / TakenColumns::per_word + 1),
      first_rival_(columns_.owned(), no_node),
      outbox_(rows_.ranks()),
      repriced_(rows_.ranks()) {}

void ColumnPrices::set_held(Node column, std::uint8_t held) {
  if ((held == firmly_held) != taken()[column]) {
    const auto word = static_cast<Node>(column / TakenColumns::per_word);
    taken_.set(word, taken_[word] ^ 1U << column % TakenColumns::per_word);
  }
  held_.set(column, held);
}

void ColumnPrices::take_claims(Node column) {
  claims_.clear();
  if (!prices_[column].claimed) return;
  claims_.push_back({column, prices_[column].leader, prices_[column].best});
  for (Node& first = first_rival_[column - columns_.first()]; first != no_node;) {
    TrailingClaim& rival = rivals_[first];
    claims_.push_back({column, rival.row, rival.log_odds});
    first_unused_ = std::exchange(first, std::exchange(rival.next, first_unused_));
  }
}

ColumnPrices::Price ColumnPrices::store_claims(Node column) {
  Price price{};
  if (!claims_.empty()) price = {claims_.front().log_odds, 0, claims_.front().row, true};
  for (auto k = std::ssize(claims_) - 1; k > 0; --k) {
    if (first_unused_ == no_node) {
      first_unused_ = static_cast<Node>(rivals_.size());
      rivals_.push_back({.next = no_node});
    }
    Node& first = first_rival_[column - columns_.first()];
    const Node place = std::exchange(first_unused_, rivals_[first_unused_].next);
    rivals_[place] = {claims_[k].row, claims_[k].log_odds, std::exchange(first, place)};
    price.others = log_sum(price.others, claims_[k].log_odds);
  }
  prices_.set(column, price);
  if (price.best > firm_claim) {
    set_held(column, firmly_held);
  } else {
    const float chance = price.claimed ? 1 - odds_of(-log_sum(price.best, price.others)) : 0;
    set_held(column, std::min<std::uint8_t>(to_byte(chance), firmly_held - 1));
  }
  return price;
}

void ColumnPrices::reprice(std::span<const Claim> news) {
  const Node column = news.front().column;
  const Price before = prices_[column];
  take_claims(column);
  // Rows post in ascending order, withdrawals first, but ranks need not.
  claims_.insert(claims_.end(), news.begin(), news.end());
  if (claims_.size() > 1) {
    if (claims_.size() > 16) {
      std::ranges::stable_sort(claims_, {}, &Claim::row);
      for (std::size_t k = 1; k < claims_.size(); ++k) {
        if (claims_[k].row == claims_[k - 1].row) claims_[k - 1].log_odds = impossible;
      }
    } else {
      for (std::size_t k = claims_.size() - news.size(); k < claims_.size(); ++k) {
        for (std::size_t older = 0; older < k; ++older) {
          if (claims_[older].row == claims_[k].row) claims_[older].log_odds = impossible;
        }
      }
    }
  }
  std::erase_if(claims_, [](const Claim& claim) { return claim.log_odds == impossible; });
  std::ranges::sort(claims_, outbids);
  // Reading the price back would wait until other cores have given up its cache line.
  const Price after = store_claims(column);

  const bool same_leader = !before.claimed || before.leader == after.leader;
  const bool others_moved = std::abs(after.others - before.others) > noticed_change;
  const bool best_moved = !same_leader || std::abs(after.best - before.best) > noticed_change;
  for (const Claim& claim : claims_) {
    const bool leads = claim.row == after.leader;
    // A row that stays far behind, or far ahead, does not care by how much.
    const bool far = same_leader && before.claimed &&
                     (leads ? std::min(before.best - before.others, after.best - after.others) > 12
                            : std::min(before.best, after.best) - claim.log_odds > 8);
    if (!far && (others_moved || (leads ? !same_leader : best_moved))) {
      repriced_[rows_.owner(claim.row)].push_back(claim.row);
    }
  }
}

std::vector<Node> ColumnPrices::clear() {
  exchange(comm_, outbox_, inbox_);
  const auto news = by_column(inbox_);
  for (std::size_t first = 0, last = 0; first < news.size(); first = last) {
    while (last < news.size() && news[last].column == news[first].column) ++last;
    prefetch(upcoming(news, last, 2).column);
    reprice(std::span(news).subspan(first, last - first));
  }
  publish();
  auto rows = exchange(comm_, repriced_);
  for (Node& row : rows) row -= rows_.first();
  return rows;
}

void ColumnPrices::award_posted() {
  exchange(comm_, outbox_, inbox_);
  const auto sorted = by_column(inbox_);
  for (std::size_t first = 0, last = 0; first < sorted.size(); first = last) {
    Claim best = sorted[first];
    for (; last < sorted.size() && sorted[last].column == best.column; ++last) {
      if (outbids(sorted[last], best)) best = sorted[last];
    }
    if (prices_[best.column].best == awarded) continue;
    first_rival_[best.column - columns_.first()] = no_node;
    prices_.set(best.column, {awarded, 0, best.row, true});
    set_held(best.column, firmly_held);
  }
  publish();
}

std::vector<char> ColumnPrices::award(std::span<const Claim> bids) {
  // Every row bids at first. A few columns at a time keep that from being the peak of memory.
  constexpr Node turns = 8;
  for (Node turn = 0; turn < turns; ++turn) {
    for (const Claim& bid : bids) {
      if (bid.column % turns == turn) post(bid);
    }
    award_posted();
  }
  std::vector<char> won(bids.size());
  std::ranges::transform(bids, won.begin(),
                         [&](const Claim& bid) { return prices_[bid.column].leader == bid.row; });
  return won;
}

void ColumnPrices::reset() {
  for (auto& claims : outbox_) claims.clear();
  barrier(comm_);
  for (Node column = columns_.first(); column < columns_.first() + columns_.owned(); ++column) {
    if (!prices_[column].claimed) continue;
    prices_.set(column, {});
    set_held(column, 0);
  }
  std::ranges::fill(first_rival_, no_node);
  rivals_.clear();
  first_unused_ = no_node;
  publish();
}

void ColumnPrices::publish() {
  prices_.publish();
  held_.publish();
  taken_.publish();
}

}  // namespace fovea::matching
