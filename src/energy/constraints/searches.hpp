#pragma once

// Anneals that know a QUBO's constraints.

#include <functional>
#include <memory>
#include <vector>

#include "energy/constraints/split_qubo.hpp"

namespace fovea::constraints {

/// One anneal of one state.
class BitAnneal {
 public:
  virtual ~BitAnneal() = default;
  /// Goes on for about as long as `work` couplings take to add up.
  /// @param progress From 0 to 1. @return The moves that it tried.
  virtual std::int64_t advance(double progress, double work) = 0;
  /// The best state that it has met.
  [[nodiscard]] virtual Bits best() = 0;
};

/// Begins an anneal from a state, or afresh if that is empty, `depth` of the way down its range of
/// temperatures. The problem must outlive it.
using BitAnnealer =
    std::function<std::unique_ptr<BitAnneal>(const Bits& from, double depth, std::uint64_t key)>;

/// Metropolis's rule over the moves of a `PenaltyWalk`, on the QUBO's own energy.
[[nodiscard]] BitAnnealer exchange_annealer(const SplitQubo& problem);

/// The same with an augmented Lagrangian in place of each penalty that is relaxable. Empty if
/// there is none.
[[nodiscard]] BitAnnealer lagrangian_annealer(const SplitQubo& problem);

/// Moves only the groups that are in conflict. Empty unless each variable is in one group that
/// picks one, and the objective's couplings are all positive, as in a colouring.
[[nodiscard]] BitAnnealer focused_annealer(const SplitQubo& problem);

/// 2-opt and Or-opt moves. Empty unless the problem is a permutation that orders a tour or a path.
[[nodiscard]] BitAnnealer tour_annealer(const SplitQubo& problem);

}  // namespace fovea::constraints
