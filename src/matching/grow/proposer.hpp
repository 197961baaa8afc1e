#pragma once

#include <span>
#include <vector>

#include "matching/grow/pair_odds.hpp"
#include "matching/grow/prices.hpp"

namespace fovea::matching {

/// One row on its way through an update.
struct RowWork {
  Node node = 0;  ///< Global.
  Node degree = 0;
  int updates = 0;
  bool was_sure = false;
  float known_links = 0;
  std::vector<NeighbourMessage> votes;

  std::size_t short_lists = 0;  ///< Leading votes whose columns' neighbours are all proposed.
  std::size_t long_lists = 0;   ///< Those after them, of which only the free ones are.
  float unseen_share = 0;       ///< Of the last long list.

  std::vector<Candidate> candidates;
  std::size_t standing = 0;       ///< Leading candidates that are stored or hinted.
  float runners_up = impossible;  ///< The log sum of the estimates of those that dropped out.
};

/// Finds a row's candidates among the neighbours of the columns that its neighbours vote for.
class Proposer {
 public:
  Proposer(const PreparedPair& pair, const PairOdds& odds, TakenColumns taken)
      : pair_(pair), b_(pair.b), odds_(odds), taken_(taken) {}

  /// Puts the votes whose lists are worth reading first, and starts to fetch those.
  void choose_lists(RowWork& work) const;
  /// Adds the promising columns of the chosen lists to the standing candidates.
  void propose(RowWork& work);

 private:
  struct Proposal {
    Node column;
    float estimate;
  };

  float add(Node column, float gain);
  float add_all(const RowWork& work, const NeighbourMessage& vote);
  bool add_free(RowWork& work, std::span<const Node> list, float gain);
  bool add_shared(RowWork& work, std::span<const NeighbourMessage> votes);
  void keep_promising(RowWork& work) const;

  const PreparedPair& pair_;
  const Links& b_;
  const PairOdds& odds_;
  TakenColumns taken_;
  ColumnTable table_;
  std::vector<Proposal> proposals_;
  int count_ = 0;
};

}  // namespace fovea::matching
