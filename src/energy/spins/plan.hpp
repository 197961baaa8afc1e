#pragma once

// How a search spends its sweeps or its seconds.

#include <cstdint>
#include <span>
#include <vector>

#include "energy/spins/anneal.hpp"

namespace fovea::spins {

/// One anneal of a batch of replicas.
struct Leg {
  Annealing annealing = Annealing::thermal;
  double start = 0;      ///< How far down the range of temperatures it begins, from 0 to 1.
  bool reheats = false;  ///< From the batch's best state so far (or the search's), not at random.
  double length = 0;     ///< In seconds under a time limit, and else in sweeps.
};

/// What the ranks tell each other about a batch.
struct Score {
  double energy = 0;
  double mean_energy = 0;  ///< Of its replicas before they were merged.
};

/// The rounds of a search. When each rank holds the problem, round 0 is a race between ways to
/// anneal, and later rounds take turns to run the winner afresh and to reheat the best state.
/// Anneals shorten while they keep finding the best energy, since short ones end in more places.
class Plan {
 public:
  /// What a checkpoint holds of it.
  struct Memory {
    std::int32_t round = 0;
    std::int32_t winner = 0;
    double scale = 1;  ///< Of a round's length.
    double spent = 0;  ///< Sweeps of each replica.
  };

  /// Collective on the glass's ranks. @param workers How many batches can run at once.
  Plan(const Glass& glass, const RelaxOptions& options, bool replicated, int workers,
       const Run& run);

  [[nodiscard]] bool is_over() const;
  [[nodiscard]] int batches() const;
  /// @param finishing The seconds that quenching and merging take after a leg.
  [[nodiscard]] std::vector<Leg> legs(int batch, double finishing) const;
  /// Ends a round. @param best_before The best energy when it began.
  void next_round(std::span<const Score> scores, double best_before);
  /// From 0 to 1, with this share of the round done.
  [[nodiscard]] double progress(double share = 0) const;

  Memory memory;

 private:
  [[nodiscard]] bool is_race() const { return replicated_ && memory.round == 0; }
  [[nodiscard]] double round_sweeps() const;
  [[nodiscard]] double batch_seconds(double finishing) const;
  [[nodiscard]] Leg first_leg(int batch) const;

  const Run& run_;
  Annealing annealing_;
  bool replicated_;
  int workers_;
  int batches_;
  double sweeps_ = 0;  ///< In all, for each replica.
  double rounds_ = 1;  ///< That the budget holds, at full length.
};

}  // namespace fovea::spins
