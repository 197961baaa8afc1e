#pragma once

// How a search spends its sweeps or its seconds.

#include <cstdint>
#include <span>
#include <vector>

#include "energy/spins/anneal.hpp"

namespace fovea::spins {

/// The ways in which a search may anneal.
struct Portfolio {
  bool replicated = false;  ///< Each rank holds the whole model, and runs batches of its own.
  bool peeled = false;
  bool warm = false;  ///< There is a start to reheat.
  bool lanes = true;  ///< Whether to try sweeps of 16 replicas.
  std::vector<StructuredAnneal> specialists{};
};

inline constexpr int in_lanes = -1;

/// One anneal of a batch of replicas.
struct Attempt {
  Annealing annealing = Annealing::thermal;
  double start = 0;      ///< How far down the range of temperatures it begins, from 0 to 1.
  bool reheats = false;  ///< From the batch's best state so far (or the search's), not at random.
  double length = 0;     ///< In seconds under a time limit, and else in sweeps.
  int specialist = in_lanes;
};

/// What the ranks tell each other about a batch.
struct BatchResult {
  int batch = 0;
  double energy = 0;
  double first_energy = 0;  ///< After its first attempt.
  double mean_energy = 0;   ///< Of its replicas before they were merged.
};

/// The rounds of a search. When each rank holds the problem, round 0 is a race between ways to
/// anneal, and later rounds take turns to run the winner afresh and to reheat the best state.
/// Anneals shorten while they keep finding the best energy, since short ones end in more places.
/// Specialists run in the race too. The way whose fresh anneals have done best gets four batches
/// of five, and the second best gets the fifth.
class Schedule {
 public:
  /// What a checkpoint holds of it.
  struct Memory {
    std::int32_t round = 0;
    std::int32_t winner = 0;
    double scale = 1;  ///< Of a round's length.
    double spent = 0;  ///< Sweeps of each replica.
  };

  /// @param workers How many batches can run at once.
  Schedule(const IsingModel& model, const RelaxOptions& options, const Portfolio& portfolio,
           int workers, const Run& run);

  [[nodiscard]] bool is_over() const;
  /// Whether this round's batches begin at random, not from the best state.
  [[nodiscard]] bool is_fresh() const { return memory.round == 0 || memory.round % 2 != 0; }
  [[nodiscard]] int batches() const;
  /// @param finishing The seconds that quenching and merging take after an attempt.
  [[nodiscard]] std::vector<Attempt> attempts(int batch, double finishing) const;
  /// Ends a round. @param best_before The best energy when it began.
  void next_round(std::span<const BatchResult> results, double best_before);
  /// From 0 to 1, with this share of the round done.
  [[nodiscard]] double progress(double share = 0) const;

  /// The specialist whose fresh anneals have done best, or `in_lanes`.
  [[nodiscard]] int leader() const { return ranking().front(); }

  Memory memory;
  std::vector<double>
      records;  ///< The lowest energy of a fresh anneal in lanes, then of each specialist.

 private:
  [[nodiscard]] bool is_race() const { return memory.round == 0 && entrants_.size() > 1; }
  [[nodiscard]] std::vector<int> ranking() const;
  [[nodiscard]] double round_sweeps() const;
  [[nodiscard]] double batch_seconds(double finishing) const;
  [[nodiscard]] Attempt first_attempt(int batch) const;

  const Run& run_;
  Annealing annealing_;
  bool replicated_;
  bool warm_;
  bool has_target_;
  std::vector<Attempt> entrants_;
  int workers_;
  int batches_;
  double sweeps_ = 0;  ///< In all, for each replica.
  double rounds_ = 1;  ///< That the budget holds, at full length.
};

}  // namespace fovea::spins
