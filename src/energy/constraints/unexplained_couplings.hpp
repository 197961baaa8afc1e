#pragma once

#include <span>
#include <vector>

#include "energy/constraints/penalty.hpp"

namespace fovea::constraints {

/// The couplings of a QUBO, less those of the penalties that have been found so far.
class UnexplainedCouplings {
 public:
  explicit UnexplainedCouplings(const Qubo& qubo);

  [[nodiscard]] Node size() const { return graph_.nodes(); }
  [[nodiscard]] Node degree(Node row) const { return graph_.degree(row); }
  [[nodiscard]] std::span<const Node> columns(Node row) const { return graph_.neighbours_of(row); }
  [[nodiscard]] std::span<const double> values(Node row) const {
    return values_.subspan(graph_.offsets[row], graph_.degree(row));
  }
  [[nodiscard]] double at(Node row, Node column) const;
  /// The largest magnitude in a row of the QUBO itself.
  [[nodiscard]] double peak(Node row) const { return peaks_[row]; }
  /// The variables that may belong to a penalty, those of the largest peaks first.
  [[nodiscard]] std::span<const Node> seeds() const { return seeds_; }

  /// Calls `visit(column, value)` for what is left of a row, which counts as work.
  template <class Visit>
  void for_each(Node row, Visit visit) {
    const auto ids = columns(row);
    const auto left = values(row);
    spend(std::ssize(ids));
    for (std::size_t k = 0; k < ids.size(); ++k) {
      if (left[k] != 0) visit(ids[k], left[k]);
    }
  }
  void spend(std::int64_t work) { work_ += work; }

  /// Calls `finds(seed)` for each seed in turn, until the calls that returned false have used up a
  /// fixed budget of work. @return Whether any returned true.
  template <class Finds>
  bool search(std::span<const Node> seeds, Finds finds) {
    constexpr std::int64_t budget = 1 << 21;
    std::int64_t wasted = 0;
    bool any = false;
    for (auto seed = seeds.begin(); seed != seeds.end() && wasted < budget; ++seed) {
      work_ = 0;
      if (finds(*seed)) {
        any = true;
      } else {
        wasted += work_;
      }
    }
    return any;
  }

  /// Takes off 2 strength w_i w_j for each pair of members.
  void subtract(const Penalty& penalty);

 private:
  const Graph& graph_;
  std::span<const double> values_;  ///< The graph's own, until something is subtracted.
  LargeVector<double> changed_;
  std::vector<double> peaks_;
  std::vector<Node> seeds_;
  std::vector<double> weight_of_;
  std::int64_t work_ = 0;
};

/// Finds and subtracts blocks of rank one whose weights differ. Targets are left open.
[[nodiscard]] std::vector<Penalty> take_weighted_sums(UnexplainedCouplings& remainder);

/// Finds and subtracts cliques of equal, or nearly equal, positive couplings. Targets are left
/// open.
[[nodiscard]] std::vector<Penalty> take_groups(UnexplainedCouplings& remainder);

/// Groups that pick one and overlap at will, if they account for every coupling; else none.
[[nodiscard]] std::vector<Penalty> clique_cover(const Qubo& qubo);

/// At most `most` of the nodes, evenly spread.
[[nodiscard]] std::vector<Node> spread_sample(const std::vector<Node>& nodes, std::size_t most);

[[nodiscard]] double median_of(std::vector<double> values);

}  // namespace fovea::constraints
