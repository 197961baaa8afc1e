#include "matching/grow/field.hpp"

#include <algorithm>

namespace fovea::matching {
namespace {

constexpr std::size_t most_profiled = 24;
constexpr std::size_t most_finalists = 6;
constexpr float negligible_field = -6;
constexpr float negligible_lag = 12;  // behind the row's best
constexpr float most_likeness = 8;
constexpr float least_likeness = -6;

/// Profiles speak of the neighbours, so they count less as those become known.
float profile_weight(const RowWork& work, const PreparedPair& pair) {
  if (pair.part != Part::neither) return 0;
  constexpr float negligible = 0.1F;
  const float unknown = 1 - work.known_links / static_cast<float>(std::max(1, work.degree));
  return unknown < negligible ? 0 : unknown;
}

/// Roughly the price of a column, by how surely it is held.
const std::array<float, 256> price_by_hold = [] {
  std::array<float, 256> prices{};
  for (std::size_t byte = 0; byte < prices.size(); ++byte) {
    prices[byte] = -std::log(1.001F - static_cast<float>(byte) / byte_unit);
  }
  return prices;
}();

/// Keeps the standing candidates and up to `count` others, those with the best estimates.
void narrow(RowWork& work, std::size_t count) {
  auto& candidates = work.candidates;
  if (candidates.size() <= work.standing + count) return;
  const auto fresh = candidates.begin() + static_cast<std::ptrdiff_t>(work.standing);
  const auto cut = fresh + static_cast<std::ptrdiff_t>(count);
  std::ranges::nth_element(fresh, cut, candidates.end(), std::greater{}, &Candidate::estimate);
  float odds = 0;
  for (auto one = cut; one != candidates.end(); ++one) {
    const float lag = one->estimate - cut->estimate;
    odds += lag > -4 ? std::exp(lag) : 0;
  }
  work.runners_up = log_sum(work.runners_up, cut->estimate + std::log(odds));
  candidates.erase(cut, candidates.end());
}

}  // namespace

FieldKernel::FieldKernel(const PreparedPair& pair, const Losses& losses, const ColumnPrices& prices,
                         std::span<const Row> rows, std::span<const Belief> beliefs,
                         std::span<const Hint> hints)
    : pair_(pair),
      b_(pair.b),
      prices_(prices),
      first_(pair.a.rows.first()),
      rows_(rows),
      beliefs_(beliefs),
      hints_(hints),
      odds_(pair, losses, prices.held()),
      proposer_(pair, odds_, prices.taken()) {}

std::span<const Shortlist> FieldKernel::shortlists(std::span<const Node> batch) {
  const GraphMatrix& matrix = pair_.matrix;
  const auto works = std::span(work_).first(batch.size());
  for (const Node row : batch) {
    __builtin_prefetch(&rows_[row]);
    __builtin_prefetch(&beliefs_[row]);
    __builtin_prefetch(&pair_.profiles_a[row]);
    __builtin_prefetch(matrix.columns_of(row).data());
    const auto links = pair_.a[row];
    __builtin_prefetch(links.data());
    __builtin_prefetch(links.data() + links.size());
  }
  for (const Node row : batch) {
    for (const Node neighbour : matrix.columns_of(row)) __builtin_prefetch(&beliefs_[neighbour]);
  }
  for (std::size_t k = 0; k < batch.size(); ++k) {
    begin(works[k], batch[k]);
    collect_votes(works[k]);
  }
  for (RowWork& work : works) proposer_.choose_lists(work);
  for (RowWork& work : works) proposer_.propose(work);
  for (RowWork& work : works) weigh_degrees(work);
  for (RowWork& work : works) weigh_profiles(work);
  for (const RowWork& work : works) fetch_holds(work);
  for (std::size_t k = 0; k < batch.size(); ++k) results_[k] = finish(works[k]);
  return std::span(results_).first(batch.size());
}

void FieldKernel::begin(RowWork& work, Node row) const {
  const Row& stored = rows_[row];
  work.node = first_ + row;
  work.degree = pair_.a.degree(row);
  work.updates = stored.updates;
  work.was_sure = beliefs_[row].is_sure();
  work.runners_up = impossible;
  work.candidates.clear();
  for (const Node column : stored.column) {
    if (column != no_node) work.candidates.push_back({column});
  }
  if (!stored.hinted) return;
  for (auto hint = std::ranges::lower_bound(hints_, row, {}, &Hint::row);
       hint != hints_.end() && hint->row == row; ++hint) {
    const auto known = std::ranges::find(work.candidates, hint->column, &Candidate::column);
    Candidate& one = known != work.candidates.end()
                         ? *known
                         : work.candidates.emplace_back(Candidate{hint->column});
    one.floor = std::max(one.floor, hint->log_odds);
  }
}

void FieldKernel::collect_votes(RowWork& work) {
  const Links& a = pair_.a;
  const Node row = row_of(work);
  work.votes.clear();
  work.known_links = 0;
  voted_.start(work.degree);
  for (auto link = a.offsets[row]; link < a.offsets[row + 1]; ++link) {
    const Belief belief = beliefs_[pair_.matrix.columns()[link]];
    if (belief.column == no_node) continue;
    const bool is_echo = belief.source == tag_of(work.node);
    const float chance =
        static_cast<float>(is_echo ? belief.chance_without_source : belief.chance) / byte_unit;
    work.known_links += chance;
    const auto number = static_cast<int>(work.votes.size());
    if (const int earlier = voted_.insert(belief.column, number); earlier != number) {
      work.votes[earlier].chance = std::min(1.0F, work.votes[earlier].chance + chance);
      continue;
    }
    __builtin_prefetch(&b_.offsets[belief.column]);
    work.votes.push_back({belief.column, chance,
                          pair_.marks_a.empty() ? Mark{} : pair_.marks_a[link],
                          tag_of(a.neighbours[link])});
  }
}

void FieldKernel::weigh_degrees(RowWork& work) const {
  const bool has_profile = profile_weight(work, pair_) > 0;
  if (pair_.bonus) {
    for (Candidate& one : work.candidates) {
      one.estimate += one.likeness = pair_.bonus(row_of(work), one.column);
    }
  }
  if (work.candidates.size() > work.standing + most_finalists) {
    for (Candidate& one : work.candidates) {
      one.estimate -= odds_.degree_misfit(work.degree, b_.degree(one.column)) +
                      price_by_hold[prices_.held()[one.column]];
    }
    narrow(work, has_profile ? most_profiled : most_finalists);
  }
  if (!has_profile) return;
  for (const Candidate& one : work.candidates) __builtin_prefetch(&pair_.profiles_b[one.column]);
}

void FieldKernel::weigh_profiles(RowWork& work) const {
  const float weight = profile_weight(work, pair_);
  if (weight > 0 && !work.candidates.empty()) {
    const ProfileProbe probe =
        pair_.profile_model.probe(pair_.profiles_a[row_of(work)], work.degree);
    float best = most_likeness;
    for (Candidate& one : work.candidates) {
      best = std::max(best, one.field = probe.evidence(pair_.profiles_b[one.column]));
    }
    for (Candidate& one : work.candidates) {
      const float likeness = weight * std::max(least_likeness, one.field - (best - most_likeness));
      one.likeness += likeness;
      one.estimate += likeness;
    }
    narrow(work, most_finalists);
  }
  for (const Candidate& one : work.candidates) {
    __builtin_prefetch(b_[one.column].data());
    prices_.prefetch(one.column);
  }
}

inline void FieldKernel::fetch_holds(const RowWork& work) const {
  constexpr std::size_t most_links = 32;
  const std::uint8_t* held = prices_.held().data();
  for (const Candidate& one : work.candidates) {
    const auto links = b_[one.column];
    for (const Node other : links.first(std::min(links.size(), most_links))) {
      __builtin_prefetch(held + other);
    }
  }
  asm volatile("");  // GCC drops the calls to a function that only prefetches.
}

float FieldKernel::price(const RowWork& work, Node column) const {
  const Row& row = rows_[row_of(work)];
  float claim = impossible;
  for (int k = 0; k < stored_neurons; ++k) claim = row.column[k] == column ? row.claim[k] : claim;
  return prices_.price(column, work.node, claim);
}

Shortlist FieldKernel::finish(RowWork& work) {
  static constexpr float most_hope = 4;
  auto& finalists = work.candidates;
  odds_.begin_row(work.degree, work.votes);
  // A leaf of a hub has a slim chance at each of very many columns, and should still get one.
  const float least_field = work.long_lists > 0 ? 3 * negligible_field : negligible_field;
  float best_net = impossible;
  // Those that dropped out are taken to be as overrated as the last that did not.
  float last_estimate = -impossible;
  float estimate_bias = 0;
  for (std::size_t k = 0; k < finalists.size(); ++k) {
    Candidate& one = finalists[k];
    odds_.score(one);
    one.net = one.field < least_field ? impossible : one.field - price(work, one.column);
    best_net = std::max(best_net, one.net);
    if (k < work.standing || one.estimate >= last_estimate) continue;
    last_estimate = one.estimate;
    estimate_bias = one.estimate - one.net;
  }
  std::erase_if(finalists, [&](const Candidate& one) {
    return one.field < std::max(least_field, best_net - negligible_lag);
  });
  // A neuron that is priced out now may win later, as when two rows have swapped columns.
  std::ranges::sort(finalists, std::greater{}, [](const Candidate& one) {
    return one.net + std::min(most_hope, (one.field - one.net) / 2);
  });

  // The neurons that stay virtual join the background.
  const std::size_t stored = std::min<std::size_t>(finalists.size(), stored_neurons);
  float background = 0;
  for (const Candidate& one : std::span(finalists).subspan(stored))
    background = log_sum(background, one.net);
  if (work.runners_up != impossible) {
    background =
        log_sum(background, work.runners_up - estimate_bias - std::log(1.001F - work.unseen_share));
  }
  Shortlist list;
  for (std::size_t k = 0; k < stored; ++k) {
    list[k] = finalists[k];
    list[k].field -= background;
  }
  return list;
}

}  // namespace fovea::matching
