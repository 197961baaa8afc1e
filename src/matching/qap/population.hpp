#pragma once

#include <cstdint>
#include <vector>

#include "core/random.hpp"
#include "fovea/io/qaplib.hpp"
#include "fovea/run/checkpoint.hpp"

namespace fovea::qap {

/// Good assignments that differ from each other, the same on every rank.
///
/// Its life is a series of eras. Each starts from random assignments and breeds them until they
/// stop improving, and each searches longer from a child than the one before, so that the best
/// answer is good whenever the run ends.
class Population {
 public:
  /// Stored in checkpoints.
  struct Counters {
    std::int64_t generations = 0;
    std::int64_t swaps = 0;
    std::int64_t eras = 0;           ///< That have ended.
    std::int64_t stale = 0;          ///< Generations since this era's best improved.
    std::int64_t confirmations = 0;  ///< Eras that ended on the best cost of all.
  };

  /// @param start The first child, and the best so far. A random one if empty.
  Population(const QapInstance& instance, int capacity, std::vector<int> start, Random random);

  /// A child of the member at `place`, counted from the best, and of a random other.
  [[nodiscard]] QapAssignment breed(int place, Random& random) const;

  /// How long to search from a child.
  [[nodiscard]] std::int64_t swaps_per_child() const;

  /// Ends a generation: keeps the best members and children that are not too much alike.
  void select(const std::vector<QapAssignment>& children, std::int64_t swaps);

  [[nodiscard]] const QapAssignment& best() const { return best_; }
  [[nodiscard]] const Counters& counters() const { return counters_; }

  void save(CheckpointWriter& checkpoint) const;
  void load(const CheckpointReader& checkpoint);

 private:
  const QapInstance& instance_;
  int capacity_;
  std::vector<QapAssignment> members_;  // Cheapest first.
  QapAssignment best_;
  Counters counters_;
};

/// Assignments as one array, each its cost and then its locations, and back.
[[nodiscard]] std::vector<std::int64_t> flatten(const std::vector<QapAssignment>& assignments);
[[nodiscard]] std::vector<QapAssignment> unflatten(const std::vector<std::int64_t>& words,
                                                   int size);

}  // namespace fovea::qap
