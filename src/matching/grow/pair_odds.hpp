#pragma once

#include <array>
#include <span>

#include "matching/copies/copy_model.hpp"
#include "matching/grow/column_table.hpp"
#include "matching/grow/prepared_pair.hpp"
#include "matching/grow/row.hpp"

namespace fovea::matching {

/// What the neighbours of a row that believe in one column say to it.
struct NeighbourMessage {
  Node column = no_node;
  float chance = 0;
  Mark mark;
  std::uint16_t source = 0;
  Node degree = 0;  ///< The column's.
};

/// A neuron of the row in hand that may become real.
struct Candidate {
  Node column = no_node;
  float estimate = 0;        ///< From the votes that proposed it, until `field` is known.
  float floor = impossible;  ///< From a hint.
  float likeness = 0;        ///< What profiles, priors and attributes say.
  float field = 0;
  float net = 0;   ///< The field less the column's price.
  float owed = 0;  ///< The part of `field` that comes from the neighbour `source`.
  std::uint16_t source = 0;
};

/// The field of a neuron (i, a): the log odds that i is a under the model of noisy copies, given
/// the beliefs of i's neighbours.
class PairOdds {
 public:
  PairOdds(const PreparedPair& pair, const Losses& losses, std::span<const std::uint8_t> held);

  /// What a vote adds to the field of a column of this degree that is linked to it.
  [[nodiscard]] float gain(const NeighbourMessage& vote, Node degree) const {
    return std::log(LinkOdds::conserved(of_a_.keeping(vote.chance), chance_link(vote, degree)));
  }
  /// The chance that a wrong column of this degree is linked to the vote's.
  [[nodiscard]] float chance_link(const NeighbourMessage& vote, Node degree) const {
    return chance_of_link(by_degrees(vote, degree), pair_.closure);
  }
  /// Whether the vote's column is linked to most others, whatever their degrees.
  [[nodiscard]] bool is_universal(const NeighbourMessage& vote) const {
    return vote.degree > b_.size() / 2;
  }
  [[nodiscard]] float chance_lost(const NeighbourMessage& vote) const {
    return of_a_.lost(vote.chance);
  }

  /// Compares what two nodes' links to unmatched neighbours number: 0 at best.
  [[nodiscard]] float degree_misfit(float row_links, float column_links) const;
  [[nodiscard]] float degree_misfit(Node row_degree, Node column_degree) const {
    return std::max(row_degree, column_degree) < tabled_degrees
               ? misfits_[row_degree * tabled_degrees + column_degree]
               : degree_misfit(static_cast<float>(row_degree), static_cast<float>(column_degree));
  }
  /// The gains that single one column out of all.
  [[nodiscard]] float decisive_gain() const { return log_columns_; }
  /// The log odds of a pair that has no matched neighbours, before `likeness`.
  [[nodiscard]] float base(Node degree, float unknown_links) const;

  /// Fixes the row that `score` is about. `votes` must name distinct columns, and stay alive.
  void begin_row(Node degree, std::span<const NeighbourMessage> votes);
  /// Sets the candidate's field, source and debt.
  void score(Candidate& candidate) const;

 private:
  class LogProduct;
  struct Tally;
  static constexpr Node tabled_degrees = 32;

  [[nodiscard]] float by_degrees(const NeighbourMessage& vote, Node degree) const {
    const float share = is_universal(vote) ? per_column_ : static_cast<float>(degree) * per_end_;
    return share * static_cast<float>(vote.degree);
  }
  void conserve(Tally& tally, const NeighbourMessage& vote, std::int64_t link) const;
  void scan_column(Tally& tally, Node column) const;
  void search_hub(Tally& tally, Node column) const;

  const PreparedPair& pair_;
  const Links& b_;
  Losses losses_;
  Noise noise_;
  LinkOdds of_a_;
  float per_degree_gap_;
  std::span<const std::uint8_t> held_;
  float log_columns_;
  float per_column_;
  float per_end_;
  std::array<float, 256> log_lost_in_a_{};  ///< By how surely the link's far end is held.

  std::array<float, std::size_t{tabled_degrees} * tabled_degrees> misfits_{};

  std::span<const NeighbourMessage> votes_;
  ColumnTable voted_;
  float unknown_links_ = 0;
  float row_term_ = 0;
  float base_ = 0;
};

}  // namespace fovea::matching
