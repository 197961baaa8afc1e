#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/random.hpp"
#include "matching/refine/cascade.hpp"
#include "matching/refine/pairing.hpp"
#include "matching/symmetry/orbits.hpp"

namespace fovea::matching::refining {

/// A fall in temperature, which ends when either its sweeps or its work are used up.
struct Cooling {
  double hot = 0;  ///< In typical edges, as is `cold`.
  double cold = 0;
  int sweeps = 1;
  std::int64_t work = 0;
  bool balanced = false;  ///< Whether to correct for the proposals' bias, as votes need.
  /// A row that holds h typical edges has its temperature raised by the root of 1 + this times h,
  /// since a model that fits loosely errs more on a longer sum.
  double overdispersion = 0;
};

/// Metropolis moves on a pairing: swaps that the neighbours' partners suggest, and cascades.
class Sampler {
 public:
  /// @param interrupted Asked now and then; sweeps end early while it says yes.
  Sampler(Pairing& pairing, const Symmetry& symmetry, std::function<bool()> interrupted);

  /// Starts work on `rows`, with random numbers of its own. Besides what neighbours suggest, the
  /// rows are offered `columns`. Those that fit well get fewer visits until they first move.
  void begin(std::span<const Node> rows, std::span<const Node> columns, std::uint64_t key);
  /// Replaces that first guess by what is known of the rows, and visits the others still less.
  void attend_to(const std::vector<char>& doubtful);
  void anneal(const Cooling& cooling);
  [[nodiscard]] bool interrupted() const { return interrupted_(); }

  /// The columns that a row is offered more often; by default, those that the problem favours.
  void favour(const std::vector<std::vector<Node>>& columns) { favoured_ = &columns; }

 private:
  void sweep();
  void suggest_columns();
  [[nodiscard]] Node suggest_from_afar(Node row);
  void try_offers();
  void attempt(Node row, Node column);
  void swap_if_balanced(Node row, Node column, FixedScore surplus);
  [[nodiscard]] int offers(Node row) const;
  [[nodiscard]] double readiness(Node row) const;
  [[nodiscard]] bool interchangeable(Node row, Node column) const;

  Pairing* pairing_;
  const Model* model_;
  const Symmetry* symmetry_;
  const std::vector<std::vector<Node>>* favoured_;
  std::function<bool()> interrupted_;
  Cascade cascade_;
  Random random_{0};
  std::span<const Node> rows_;
  std::span<const Node> columns_;
  std::vector<Node> vacant_;  // among `columns_`, when last looked at
  std::vector<Placement> offers_;
  std::vector<char> restless_;
  double temperature_ = 0;     // in units of score
  double overdispersion_ = 0;  // for a unit of score
  bool balanced_ = false;
  std::uint32_t sweeps_ = 0;
  std::uint32_t quiet_interval_ = 1;  // a power of two
  std::int64_t cascade_credit_ = 0;
};

}  // namespace fovea::matching::refining
