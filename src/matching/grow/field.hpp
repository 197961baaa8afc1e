#pragma once

#include <span>

#include "matching/grow/prices.hpp"
#include "matching/grow/proposer.hpp"

namespace fovea::matching {

/// The neurons that a row is to store, best first, with their fields.
using Shortlist = PerNeuron<Candidate>;

/// Finds the few neurons of a row that matter among the millions that it has. Candidates meet ever
/// dearer tests: votes, degree, profile, and then the exact field. Rows take each step a batch at
/// a time, so that the memory which the next step reads at random is on its way.
class FieldKernel {
 public:
  static constexpr std::size_t batch_size = 16;

  /// The state is read in place. `hints` are sorted by row.
  FieldKernel(const PreparedPair& pair, const Losses& losses, const ColumnPrices& prices,
              std::span<const Row> rows, std::span<const Belief> beliefs,
              std::span<const Hint> hints);

  /// For up to `batch_size` owned rows. The result lasts until the next call.
  std::span<const Shortlist> shortlists(std::span<const Node> batch);

 private:
  [[nodiscard]] Node row_of(const RowWork& work) const { return work.node - first_; }
  void begin(RowWork& work, Node row) const;
  void collect_votes(RowWork& work);
  void weigh_degrees(RowWork& work) const;
  void weigh_profiles(RowWork& work) const;
  void fetch_holds(const RowWork& work) const;
  [[nodiscard]] float price(const RowWork& work, Node column) const;
  [[nodiscard]] Shortlist finish(RowWork& work);

  const PreparedPair& pair_;
  const Links& b_;
  const ColumnPrices& prices_;
  Node first_;
  std::span<const Row> rows_;
  std::span<const Belief> beliefs_;
  std::span<const Hint> hints_;
  PairOdds odds_;
  Proposer proposer_;
  ColumnTable voted_;
  std::array<RowWork, batch_size> work_;
  std::array<Shortlist, batch_size> results_;
};

}  // namespace fovea::matching
