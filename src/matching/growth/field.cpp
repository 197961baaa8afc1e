#include "matching/growth/field.hpp"

#include <algorithm>

#include "fovea/core/random.hpp"
#include "matching/growth/tune.hpp"

namespace fovea::matching {
namespace {

constexpr std::size_t most_lists = 48;
constexpr std::size_t most_free_proposals = 192;
constexpr Node longest_scan = 4096;
const std::size_t most_finalists = tune("FINAL", 8);
constexpr std::uint8_t sure_chance = 240;
const float hopeless_gap = tune("GAP", 8);  // behind the best estimate
const float negligible_field = tune("NEGL", -6);
const float most_likeness = tune("MOSTL", 8);
const float least_likeness = tune("LEASTL", -6);

}  // namespace

FieldKernel::FieldKernel(const Terrain& terrain, const Losses& noise, const Market& market,
                         std::span<const Row> rows, std::span<const Belief> beliefs,
                         std::span<const Hint> hints)
    : terrain_(terrain),
      b_(terrain.b()),
      market_(market),
      rows_(rows),
      beliefs_(beliefs),
      hints_(hints),
      likelihood_(terrain, noise, market.held()) {}

std::span<const Shortlist> FieldKernel::shortlists(std::span<const Node> batch) {
  const GraphMatrix& matrix = terrain_.a.matrix;
  const auto works = std::span(work_).first(batch.size());
  for (std::size_t k = 0; k < batch.size(); ++k) {
    works[k].row = batch[k];
    __builtin_prefetch(&rows_[batch[k]]);
    __builtin_prefetch(&terrain_.profiles[batch[k]]);
    __builtin_prefetch(matrix.columns_of(batch[k]).data());
  }
  for (const Node row : batch) {
    for (const Node neighbour : matrix.columns_of(row)) __builtin_prefetch(&beliefs_[neighbour]);
  }
  for (Work& work : works) collect_votes(work);
  for (Work& work : works) choose_lists(work);
  for (Work& work : works) {
    propose(work);
    drop_hopeless(work);
  }
  for (Work& work : works) rank(work);
  for (std::size_t k = 0; k < batch.size(); ++k) results_[k] = finish(works[k]);
  return std::span(results_).first(batch.size());
}

void FieldKernel::collect_votes(Work& work) {
  const GraphSide& a = terrain_.a;
  const std::uint16_t own_tag = tag_of(a.links.rows.first() + work.row);
  work.degree = a.links.degree(work.row);
  work.votes.clear();
  work.known_links = 0;
  table_.start(work.degree);
  for (auto link = a.links.offsets[work.row]; link < a.links.offsets[work.row + 1]; ++link) {
    const Belief belief = beliefs_[a.matrix.columns()[link]];
    if (belief.column == no_node) continue;
    const std::uint8_t byte =
        belief.source == own_tag ? belief.chance_without_source : belief.chance;
    const float chance = static_cast<float>(byte) / byte_unit;
    work.known_links += chance;
    const auto number = static_cast<int>(work.votes.size());
    if (const int earlier = table_.insert(belief.column, number); earlier != number) {
      work.votes[earlier].chance = std::min(1.0F, work.votes[earlier].chance + chance);
      continue;
    }
    __builtin_prefetch(&b_.offsets[belief.column]);
    work.votes.push_back({belief.column, chance, a.marks.empty() ? Mark{} : a.marks[link],
                          tag_of(a.links.neighbours[link])});
  }
}

// The shortest lists, until the right column is in one of them and few wrong ones are in all.
void FieldKernel::choose_lists(Work& work) const {
  static const float miss_new = tune("MISS", 0.003F), miss_hub = tune("MISSHUB", 0.3F);
  const Row& row = rows_[work.row];
  const bool was_sure = beliefs_[work.row].chance >= sure_chance;
  const float missed_enough = was_sure ? 0.03F : miss_new;
  const float missed_for_hubs = row.updates > 0 && !was_sure ? 0.01F : miss_hub;
  const std::size_t budget = std::min<std::size_t>(96 + 32 * std::size_t(work.degree), 1 << 14);

  for (Ballot& vote : work.votes) vote.degree = std::max(1, b_.degree(vote.column));
  const auto cheaper = [](const Ballot& x, const Ballot& y) {
    return static_cast<float>(x.degree) * y.chance < static_cast<float>(y.degree) * x.chance;
  };
  work.short_lists = work.long_lists = work.proposals = 0;
  float missed = 1;
  float confusable = 0;
  for (std::size_t k = 0; k < std::min(work.votes.size(), most_lists); ++k) {
    if (missed < missed_enough && confusable < 1) break;
    std::size_t best = k;
    for (std::size_t other = k + 1; other < work.votes.size(); ++other) {
      const bool better =
          work.votes[best].chance == 0 || cheaper(work.votes[other], work.votes[best]);
      best = better ? other : best;
    }
    std::swap(work.votes[k], work.votes[best]);
    const Ballot& vote = work.votes[k];
    if (vote.chance == 0) break;
    if (work.long_lists == 0 && work.proposals + vote.degree <= budget) {
      ++work.short_lists;
      work.proposals += vote.degree;
    } else if (missed > missed_for_hubs && work.long_lists < 3) {
      ++work.long_lists;
      work.proposals += most_free_proposals;
    } else {
      break;
    }
    __builtin_prefetch(
        &b_.neighbours[b_.offsets[vote.column] - (b_.degree(vote.column) == 0 ? 1 : 0)]);
    missed *= likelihood_.chance_lost(vote);
    const float spared = 1 - vote.chance * (1 - likelihood_.chance_link(vote, work.degree));
    confusable = k == 0 ? static_cast<float>(vote.degree) : confusable * spared;
  }
}

inline Candidate& FieldKernel::candidate(Work& work, Node column) {
  const auto next = static_cast<int>(work.candidates.size());
  const int number = table_.insert(column, next);
  return number == next ? work.candidates.emplace_back(Candidate{column}) : work.candidates[number];
}

void FieldKernel::propose(Work& work) {
  const Row& row = rows_[work.row];
  std::span<const Hint> hints;
  if (row.hinted) {
    const auto range = std::ranges::equal_range(hints_, work.row, {}, &Hint::row);
    hints = {range.begin(), range.end()};
  }
  work.candidates.clear();
  table_.start(work.proposals + stored_neurons + hints.size());
  for (const Node column : row.column) {
    if (column != no_node) candidate(work, column);
  }
  for (const Hint& hint : hints) {
    float& floor = candidate(work, hint.column).floor;
    floor = std::max(floor, hint.log_odds);
  }
  work.kept_from_before = work.candidates.size();

  for (const Ballot& vote : std::span(work.votes).first(work.short_lists)) {
    const float gain = likelihood_.gain(vote, work.degree);
    for (auto link = b_.offsets[vote.column]; link < b_.offsets[vote.column + 1]; ++link) {
      // Seen from the other end, a link's weights change places.
      const float agreement =
          b_.marks.empty() ? 1
                           : terrain_.agreement(vote.mark, {b_.marks[link].in, b_.marks[link].out});
      candidate(work, b_.neighbours[link]).estimate += gain + std::min(agreement, 3.0F) - 1;
    }
  }
  work.unseen_share = 0;
  for (const Ballot& vote : std::span(work.votes).subspan(work.short_lists, work.long_lists)) {
    propose_free(work, vote);
  }
}

// Rows around one hub start at different places, so that they do not all want the same columns.
void FieldKernel::propose_free(Work& work, const Ballot& vote) {
  const auto links = b_[vote.column];
  const float gain = likelihood_.gain(vote, work.degree);
  const Node node = terrain_.a.links.rows.first() + work.row;
  std::size_t place = Random(keyed_bits(node, rows_[work.row].updates)).below(links.size());
  const auto limit = std::min<std::size_t>(links.size(), longest_scan);
  std::size_t scanned = 0;
  for (std::size_t found = 0; scanned < limit && found < most_free_proposals; ++scanned) {
    if (market_.held()[links[place]] != Market::firmly_held) {
      candidate(work, links[place]).estimate += gain;
      ++found;
    }
    place = place + 1 == links.size() ? 0 : place + 1;
  }
  work.unseen_share =
      1 - static_cast<float>(scanned) / static_cast<float>(std::max<std::size_t>(1, links.size()));
}

void FieldKernel::drop_hopeless(Work& work) const {
  auto& candidates = work.candidates;
  const auto held = market_.held();
  const auto is_taken = [&](const Candidate& one) {
    return held[one.column] == Market::firmly_held;
  };
  float best = 0;
  for (std::size_t k = 0; k < candidates.size(); ++k) {
    const Candidate& one = candidates[k];
    if (one.estimate > best && (k < work.kept_from_before || !is_taken(one))) best = one.estimate;
  }
  // A column that is taken has to be backed by more than one vote.
  const float one_vote = work.votes.empty() ? 0 : likelihood_.gain(work.votes.front(), work.degree);
  const auto hopeless = [&](const Candidate& one) {
    if (one.estimate < best - hopeless_gap) return true;
    return one.estimate < std::max(best, 1.2F * one_vote) && is_taken(one);
  };
  const auto fresh = candidates.begin() + static_cast<std::ptrdiff_t>(work.kept_from_before);
  candidates.erase(std::remove_if(fresh, candidates.end(), hopeless), candidates.end());
  for (const Candidate& one : candidates) {
    __builtin_prefetch(&b_.offsets[one.column]);
    __builtin_prefetch(&b_.profiles[one.column]);
    market_.prefetch(one.column);
  }
}

float FieldKernel::price(const Work& work, Node column) const {
  const Row& row = rows_[work.row];
  float claim = impossible;
  for (int k = 0; k < stored_neurons; ++k) claim = row.column[k] == column ? row.claim[k] : claim;
  return market_.price(column, terrain_.a.links.rows.first() + work.row, claim);
}

void FieldKernel::rank(Work& work) const {
  auto& candidates = work.candidates;
  // Profiles speak of the neighbours, so they count less as those become known.
  const auto degree = static_cast<float>(work.degree);
  static const float fade = tune("FADE", 1);
  const float unknown_share = std::max(0.0F, 1 - fade * work.known_links / std::max(1.0F, degree));
  if (unknown_share > 0.05F && !candidates.empty()) {
    const ProfileProbe probe =
        terrain_.profile_model.probe(terrain_.profiles[work.row], work.degree);
    float best = most_likeness;
    for (Candidate& one : candidates) {
      best = std::max(best, one.likeness = probe.evidence(b_.profiles[one.column]));
    }
    for (Candidate& one : candidates) {
      one.likeness =
          unknown_share * std::max(least_likeness, one.likeness - (best - most_likeness));
    }
  }
  if (terrain_.bonus) {
    for (Candidate& one : candidates) one.likeness += terrain_.bonus(work.row, one.column);
  }

  work.finalists = std::min(candidates.size(),
                            std::max(most_finalists, work.kept_from_before + most_finalists / 2));
  if (work.finalists < candidates.size()) {
    for (Candidate& one : candidates) {
      const float misfit =
          likelihood_.degree_misfit(degree, static_cast<float>(b_.degree(one.column)));
      one.estimate += one.likeness - misfit - std::min(price(work, one.column), hopeless_gap);
    }
    const auto first = candidates.begin();
    std::ranges::nth_element(first + static_cast<std::ptrdiff_t>(work.kept_from_before),
                             first + static_cast<std::ptrdiff_t>(work.finalists), candidates.end(),
                             std::greater{}, &Candidate::estimate);
  }
  for (const Candidate& one : std::span(candidates).first(work.finalists)) {
    __builtin_prefetch(b_[one.column].data());
  }
}

Shortlist FieldKernel::finish(Work& work) {
  const auto finalists = std::span(work.candidates).first(work.finalists);
  const auto others = std::span(work.candidates).subspan(work.finalists);
  likelihood_.begin_row(work.degree, work.votes);
  float estimate_bias = -impossible;
  float best_estimate = impossible;
  for (Candidate& one : finalists) {
    likelihood_.score(one);
    const float net = one.field - price(work, one.column);
    if (one.estimate > best_estimate) {
      best_estimate = one.estimate;
      estimate_bias = one.estimate - net;
    }
    // A neuron that is priced out now may win later, as when two rows have swapped columns.
    one.estimate =
        one.field < negligible_field ? impossible : net + std::min(4.0F, (one.field - net) / 2);
    one.likeness = net;
  }
  std::ranges::sort(finalists, std::greater{}, &Candidate::estimate);

  // The neurons that stay virtual join the background.
  float background = 0;
  const std::size_t stored = std::min<std::size_t>(finalists.size(), stored_neurons);
  for (const Candidate& one : finalists.subspan(stored))
    background = log_sum(background, one.likeness);
  if (!others.empty()) {
    float odds = 1e-9F;
    for (const Candidate& one : others)
      odds += odds_of(std::min(0.0F, one.estimate - best_estimate));
    const float unlisted =
        std::log(odds / (1.001F - work.unseen_share)) + best_estimate - estimate_bias;
    background = log_sum(background, unlisted);
  }
  Shortlist list;
  for (std::size_t k = 0; k < stored && finalists[k].estimate != impossible; ++k) {
    list[k] = finalists[k];
    list[k].field -= background;
  }
  return list;
}

}  // namespace fovea::matching
