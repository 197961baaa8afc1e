#include "matching/grow/proposer.hpp"

#include <algorithm>

#include "core/random.hpp"

namespace fovea::matching {
namespace {

constexpr std::size_t most_lists = 48;
constexpr std::size_t most_long_lists = 3;
constexpr std::size_t most_free_proposals = 192;
constexpr std::size_t free_proposals_to_a_leaf = 24;  // which has little to tell them apart by
constexpr std::size_t longest_scan = 4096;
// A sample of a longer list would miss the right column, so a row waits for other votes.
constexpr Node hopeless_list = 1 << 16;
constexpr float hopeless_gap = 8;  // behind the best estimate
constexpr float decisive_odds = 3;

std::size_t proposal_budget(Node degree) {
  return std::min<std::size_t>(96 + 32 * static_cast<std::size_t>(degree), 1 << 14);
}

/// Moves the vote with the shortest list for its chance to the front.
void put_cheapest_first(std::span<NeighbourMessage> votes) {
  std::size_t best = 0;
  float most = -1;
  for (std::size_t k = 0; k < votes.size(); ++k) {
    const float worth = votes[k].chance / static_cast<float>(votes[k].degree);
    best = worth > most ? k : best;
    most = std::max(most, worth);
  }
  std::swap(votes.front(), votes[best]);
}

}  // namespace

// The shortest lists, until the right column is in one of them and few wrong ones are in all.
void Proposer::choose_lists(RowWork& work) const {
  constexpr std::size_t nodes_per_line = 16;
  constexpr std::size_t fetched_nodes = 3 * nodes_per_line;
  // Chances that the right column is in none of the lists. A hub's list is dear, and is left for
  // a second try if there is a fair hope without it.
  const float missed_enough = work.was_sure ? 0.03F : 0.003F;
  const float missed_for_hubs = work.updates > 0 && !work.was_sure ? 0.01F : 0.3F;
  const bool expects_news = std::ssize(work.votes) < work.degree;

  for (NeighbourMessage& vote : work.votes) vote.degree = std::max(1, b_.degree(vote.column));
  work.short_lists = work.long_lists = 0;
  std::size_t proposals = 0;
  float missed = 1;
  float confusable = 0;
  for (std::size_t k = 0; k < std::min(work.votes.size(), most_lists); ++k) {
    if (missed < missed_enough && confusable < 1) break;
    put_cheapest_first(std::span(work.votes).subspan(k));
    const NeighbourMessage& vote = work.votes[k];
    if (vote.chance == 0) break;
    if (vote.degree > hopeless_list && expects_news) break;
    proposals += vote.degree;
    if (proposals <= proposal_budget(work.degree)) {
      ++work.short_lists;
    } else if ((missed > missed_for_hubs ||
                (work.long_lists > 0 && vote.degree >= HubPairs::least_degree)) &&
               work.long_lists < most_long_lists) {
      ++work.long_lists;
    } else {
      break;
    }
    const auto list = b_[vote.column];
    for (std::size_t at = 0; at < std::min(list.size() + nodes_per_line - 1, fetched_nodes);
         at += nodes_per_line) {
      __builtin_prefetch(list.data() + std::min(at, list.size()));
    }
    missed *= odds_.chance_lost(vote);
    const float spared = 1 - vote.chance * (1 - odds_.chance_link(vote, work.degree));
    confusable = k == 0 ? static_cast<float>(vote.degree) : confusable * spared;
  }
}

/// @return The column's estimate so far.
inline float Proposer::add(Node column, float gain) {
  proposals_[count_] = {column, 0};
  const int number = table_.insert(column, count_);
  count_ += number == count_ ? 1 : 0;
  return proposals_[number].estimate += gain;
}

void Proposer::propose(RowWork& work) {
  const auto short_lists = std::span(work.votes).first(work.short_lists);
  std::size_t most = work.candidates.size() + work.long_lists * most_free_proposals + 1;
  for (const NeighbourMessage& vote : short_lists) most += vote.degree;
  table_.start(most);
  if (proposals_.size() < most) proposals_.resize(most);
  count_ = 0;
  for (const Candidate& standing : work.candidates) add(standing.column, 0);
  work.standing = work.candidates.size();
  work.unseen_share = 0;

  // In a graph without clusters, a column that two lists share is seldom there by chance.
  const float decisive =
      pair_.closure < 0.01F && work.updates == 0 ? odds_.decisive_gain() + decisive_odds : certain;
  for (const NeighbourMessage& vote : short_lists) {
    if (add_all(work, vote) > decisive) return keep_promising(work);
  }
  const auto long_lists = std::span(work.votes).subspan(work.short_lists, work.long_lists);
  if (!add_shared(work, long_lists)) {
    for (const NeighbourMessage& vote : long_lists)
      add_free(work, b_[vote.column], odds_.gain(vote, work.degree));
  }
  keep_promising(work);
}

/// @return The best estimate among the list's columns.
float Proposer::add_all(const RowWork& work, const NeighbourMessage& vote) {
  constexpr float most_agreement = 3;
  const float gain = odds_.gain(vote, work.degree);
  float best = 0;
  if (pair_.marks_b.empty()) {
    for (const Node column : b_[vote.column]) best = std::max(best, add(column, gain));
    return best;
  }
  for (auto link = b_.offsets[vote.column]; link < b_.offsets[vote.column + 1]; ++link) {
    // Seen from the other end, a link's weights change places.
    const float agreement =
        pair_.agreement(vote.mark, {pair_.marks_b[link].in, pair_.marks_b[link].out});
    best = std::max(best, add(b_.neighbours[link], gain + std::min(agreement, most_agreement) - 1));
  }
  return best;
}

// Rows around one hub start at different places, so that they do not all want the same columns.
bool Proposer::add_free(RowWork& work, std::span<const Node> list, float gain) {
  if (list.empty()) return false;
  std::size_t place = Random(keyed_bits(work.node, work.updates)).below(list.size());
  const std::size_t limit = std::min(list.size(), longest_scan);
  const std::size_t wanted = work.degree == 1 ? free_proposals_to_a_leaf : most_free_proposals;
  std::size_t scanned = 0;
  std::size_t found = 0;
  for (; scanned < limit && found < wanted; ++scanned) {
    if (!taken_[list[place]]) {
      add(list[place], gain);
      ++found;
    }
    place = place + 1 == list.size() ? 0 : place + 1;
  }
  work.unseen_share = 1 - static_cast<float>(scanned) / static_cast<float>(list.size());
  return found > 0;
}

/// @return Whether any free column is in two of the votes' lists.
bool Proposer::add_shared(RowWork& work, std::span<const NeighbourMessage> votes) {
  bool has_found = false;
  for (std::size_t k = 1; k < votes.size(); ++k) {
    for (const NeighbourMessage& other : votes.first(k))
      has_found |= add_free(work, pair_.hub_pairs_b.shared_by(votes[k].column, other.column), 0);
  }
  if (!has_found) return false;
  for (const NeighbourMessage& vote : votes) {
    const float gain = odds_.gain(vote, work.degree);
    for (Proposal& one : std::span(proposals_).first(count_))
      one.estimate += b_.find(one.column, vote.column) >= 0 ? gain : 0;
  }
  return true;
}

void Proposer::keep_promising(RowWork& work) const {
  const auto all = std::span(proposals_).first(count_);
  const auto fresh = all.subspan(work.standing);
  float best = 0;
  for (std::size_t k = 0; k < work.standing; ++k) {
    best = std::max(best, work.candidates[k].estimate = all[k].estimate);
  }
  for (const Proposal& one : fresh) {
    if (one.estimate > best && !taken_[one.column]) best = one.estimate;
  }
  // A column that is taken has to be backed by more than one vote.
  const float one_vote = work.votes.empty() ? 0 : odds_.gain(work.votes.front(), work.degree);
  const float to_take = std::max(best, 1.2F * one_vote);
  for (const Proposal& one : fresh) {
    if (one.estimate < best - hopeless_gap || (one.estimate < to_take && taken_[one.column]))
      continue;
    work.candidates.push_back({one.column, one.estimate});
  }
  for (const Candidate& one : work.candidates) __builtin_prefetch(&b_.offsets[one.column]);
}

}  // namespace fovea::matching
