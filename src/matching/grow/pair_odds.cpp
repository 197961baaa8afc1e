#include "matching/grow/pair_odds.hpp"

#include <algorithm>
#include <numbers>

#include "matching/graph/sorted.hpp"

namespace fovea::matching {

/// A product of many factors, which takes a logarithm only when it must.
class PairOdds::LogProduct {
 public:
  void multiply(float factor) {
    product_ *= factor;
    if (product_ > 1e-20F && product_ < 1e20F) return;
    logs_ += std::log(product_);
    product_ = 1;
  }
  [[nodiscard]] float log() const { return product_ == 1 ? logs_ : logs_ + std::log(product_); }

 private:
  float product_ = 1;
  float logs_ = 0;
};

namespace {

/// Turns odds against "all these links were lost" into odds against that or "a stray".
float against_stray(float log_all_lost, float stray) {
  return std::log((1 + stray) / (odds_of(log_all_lost) + stray));
}

}  // namespace

/// What a column's links come to.
struct PairOdds::Tally {
  Node degree = 0;
  LogProduct gains;
  float log_lost = 0;       ///< That its links to other rows' columns were lost in A.
  float log_conserved = 0;  ///< The same for the conserved ones.
  float known_links = 0;
  int conserved = 0;
  const NeighbourMessage* strongest = nullptr;
  float strongest_odds = 0;
};

PairOdds::PairOdds(const PreparedPair& pair, const Losses& losses,
                   std::span<const std::uint8_t> held)
    : pair_(pair),
      b_(pair.b),
      losses_(losses),
      noise_(Noise::independent(losses.kept_in_b, losses.kept_in_a)),
      of_a_(noise_.a),
      per_degree_gap_(static_cast<float>(1 / noise_.degree_gap)),
      held_(held),
      log_columns_(std::log(static_cast<float>(b_.size()))),
      per_column_(1 / static_cast<float>(b_.size())),
      per_end_(1 / std::max<float>(1, pair_.degrees_b.ends())) {
  for (std::size_t byte = 0; byte < log_lost_in_a_.size(); ++byte) {
    log_lost_in_a_[byte] = std::log(LinkOdds(noise_.b).lost(static_cast<float>(byte) / byte_unit));
  }
  for (Node row = 0; row < tabled_degrees; ++row) {
    for (Node column = 0; column < tabled_degrees; ++column) {
      misfits_[row * tabled_degrees + column] =
          degree_misfit(static_cast<float>(row), static_cast<float>(column));
    }
  }
}

float PairOdds::degree_misfit(float row_links, float column_links) const {
  const float gap = degree_root(row_links) - noise_.root_in_a(column_links);
  if (pair_.part == (gap < 0 ? Part::first : Part::second)) return 0;
  return matching::degree_misfit(gap * per_degree_gap_);
}

float PairOdds::base(Node degree, float unknown_links) const {
  if (pair_.part != Part::neither) return -log_columns_;
  const float spread =
      8 * std::numbers::pi_v<float> * unknown_links / (per_degree_gap_ * per_degree_gap_);
  const auto columns = static_cast<float>(b_.size());
  return pair_.degrees_a.rarity(degree) - std::log(columns * std::sqrt(1 + spread));
}

void PairOdds::begin_row(Node degree, std::span<const NeighbourMessage> votes) {
  votes_ = votes;
  voted_.start(votes.size());
  LogProduct all_lost;
  LogProduct universal_lost;  // A stray conserves these links too.
  unknown_links_ = static_cast<float>(degree);
  for (int k = 0; k < std::ssize(votes); ++k) {
    voted_.insert(votes[k].column, k);
    (is_universal(votes[k]) ? universal_lost : all_lost).multiply(chance_lost(votes[k]));
    unknown_links_ -= votes[k].chance;
  }
  unknown_links_ = std::max(0.0F, unknown_links_);
  const float log_lost = all_lost.log();
  row_term_ = universal_lost.log() + log_lost + against_stray(log_lost, losses_.stray_row) +
              losses_.boldness;
  base_ = base(degree, unknown_links_);
}

inline void PairOdds::conserve(Tally& tally, const NeighbourMessage& vote,
                               std::int64_t link) const {
  const float agreement =
      pair_.marks_b.empty() ? 1 : pair_.agreement(vote.mark, pair_.marks_b[link]);
  const float weight = of_a_.keeping(vote.chance) * agreement;
  tally.gains.multiply(LinkOdds::conserved(weight, chance_link(vote, tally.degree)));
  tally.known_links += vote.chance;
  if (!is_universal(vote)) {
    tally.log_conserved += log_lost_in_a_[to_byte(vote.chance)];
    tally.conserved += vote.chance > 0 ? 1 : 0;
  }
  if (weight / static_cast<float>(vote.degree) > tally.strongest_odds) {
    tally.strongest_odds = weight / static_cast<float>(vote.degree);
    tally.strongest = &vote;
  }
}

void PairOdds::scan_column(Tally& tally, Node column) const {
  int held_links = 0;
  for (auto link = b_.offsets[column]; link < b_.offsets[column + 1]; ++link) {
    const Node far_end = b_.neighbours[link];
    if (const int vote = voted_.find(far_end); vote != ColumnTable::absent) {
      conserve(tally, votes_[vote], link);
    } else {
      held_links += held_[far_end];
      tally.log_lost += log_lost_in_a_[held_[far_end]];
    }
  }
  tally.known_links += static_cast<float>(held_links) / byte_unit;
}

// For a column with far more links than the row has votes: the rest of them are only sampled.
void PairOdds::search_hub(Tally& tally, Node column) const {
  constexpr std::size_t samples = 32;
  const auto links = b_[column];
  for (const NeighbourMessage& vote : votes_) {
    if (const Node* at = find_sorted(links, vote.column)) {
      conserve(tally, vote, at - b_.neighbours.data());
    }
  }
  const float stands_for = static_cast<float>(tally.degree - tally.conserved) / samples;
  for (std::size_t k = 0; k < samples; ++k) {
    const std::uint8_t held = held_[links[k * links.size() / samples]];
    tally.known_links += stands_for * static_cast<float>(held) / byte_unit;
    tally.log_lost += stands_for * log_lost_in_a_[held];
  }
}

void PairOdds::score(Candidate& candidate) const {
  constexpr int hub_links = 64;
  Tally tally{.degree = b_.degree(candidate.column)};
  if (tally.degree > 128 + 16 * std::ssize(votes_)) {
    search_hub(tally, candidate.column);
  } else {
    scan_column(tally, candidate.column);
  }
  const float unknown = std::max(0.0F, static_cast<float>(tally.degree) - tally.known_links);
  float start = base_ - degree_misfit(unknown_links_, unknown) + candidate.likeness;
  float links = 0;
  candidate.owed = 0;
  if (tally.strongest != nullptr) {
    // Clustering makes further links cheap to conserve, but the first is as rare as ever.
    const NeighbourMessage& vote = *tally.strongest;
    const float weight = tally.strongest_odds * static_cast<float>(vote.degree);
    const float as_further = LinkOdds::conserved(weight, chance_link(vote, tally.degree));
    const float as_first =
        LinkOdds::conserved(weight, chance_of_link(by_degrees(vote, tally.degree)));
    const float alone = std::log(as_first / as_further);
    const bool has_other_support = tally.conserved > 1 || candidate.floor > start + alone;
    candidate.source = vote.source;
    candidate.owed = has_other_support ? std::log(as_further) : -impossible;
    start += alone;
    links = tally.gains.log();
  }
  const float column_term =
      tally.log_lost + against_stray(tally.log_lost + tally.log_conserved, losses_.stray_column);
  float of_links = links + row_term_ + column_term;
  // A hub that is linked to most nodes conserves its links by chance, and seems only to lose some.
  if (of_links < 0 && tally.conserved >= hub_links && 2 * tally.conserved > std::ssize(votes_) &&
      2 * static_cast<float>(tally.conserved) > tally.known_links) {
    of_links /= static_cast<float>(tally.conserved);
  }
  candidate.field = std::max(start, candidate.floor) + of_links;
}

}  // namespace fovea::matching
