#pragma once

#include <span>
#include <vector>

#include "matching/growth/likelihood.hpp"
#include "matching/growth/market.hpp"

namespace fovea::matching {

/// The neurons that a row is to store, best first, with their fields.
using Shortlist = PerNeuron<Candidate>;

/// Finds the few neurons of a row that matter among the millions that it has: those next to its
/// neighbours' columns. Rows go through each step a batch at a time, so that the memory which the
/// next step reads at random is on its way.
class FieldKernel {
 public:
  static constexpr std::size_t batch_size = 24;

  /// The state is read in place. `hints` are sorted by row.
  FieldKernel(const Terrain& terrain, const Losses& noise, const Market& market,
              std::span<const Row> rows, std::span<const Belief> beliefs,
              std::span<const Hint> hints);

  /// For up to `batch_size` owned rows. The result lasts until the next call.
  std::span<const Shortlist> shortlists(std::span<const Node> batch);

 private:
  struct Work {
    Node row = 0;
    Node degree = 0;
    float known_links = 0;
    std::vector<Ballot> votes;
    std::size_t short_lists = 0;  ///< Leading votes whose columns' links are all proposed.
    std::size_t long_lists = 0;   ///< Those after them, of which only free columns are.
    std::size_t proposals = 0;    ///< At most.
    float unseen_share = 0;       ///< Of the last long list's free columns.
    std::vector<Candidate> candidates;
    std::size_t kept_from_before = 0;  ///< Leading candidates that are stored or hinted.
    std::size_t finalists = 0;
  };

  void collect_votes(Work& work);
  void choose_lists(Work& work) const;
  Candidate& candidate(Work& work, Node column);
  void propose(Work& work);
  void propose_free(Work& work, const Ballot& vote);
  void drop_hopeless(Work& work) const;
  void rank(Work& work) const;
  [[nodiscard]] float price(const Work& work, Node column) const;
  [[nodiscard]] Shortlist finish(Work& work);

  const Terrain& terrain_;
  const ColumnGraph& b_;
  const Market& market_;
  std::span<const Row> rows_;
  std::span<const Belief> beliefs_;
  std::span<const Hint> hints_;
  PairOdds likelihood_;
  ColumnTable table_;
  std::array<Work, batch_size> work_;
  std::array<Shortlist, batch_size> results_;
};

}  // namespace fovea::matching
