#pragma once

// Stage 3. Independent chains sample the likely matchings, and each sample is a vote.

#include <cstdint>
#include <span>
#include <vector>

#include "matching/refine/repair.hpp"

namespace fovea::matching::refining {

/// How often rows of one orbit had partners in another. Orbits go by their leaders.
struct PairCount {
  Node row = no_node;
  Node column = no_node;
  std::int64_t count = 0;
};

/// Votes by row and column, each pair of orbits once.
struct SampleCounts {
  std::int64_t samples = 0;
  std::vector<PairCount> votes;
  std::vector<char> doubtful;  ///< The rows that later chains attend to; empty at first.

  /// Adds `factor` times the counts of `more`, and leaves `samples` as it is.
  void add(std::span<const PairCount> more, std::int64_t factor = 1);
};

/// The pairing as the only sample.
[[nodiscard]] SampleCounts single_sample(const Pairing& pairing, const Symmetry& symmetry);

/// Sets `doubtful` from the votes so far: the rows that were seen in more than one place.
void mark_doubtful(const Pairing& pairing, const Symmetry& symmetry, SampleCounts& counts);

struct ChainPlan {
  int cycles = 1;   ///< Each melts what is loose, cools, and samples.
  int samples = 1;  ///< In each cycle.
  Cooling melting;
  Cooling between_samples;
};

/// Runs the chains from `first` to before `last`, each from the space's matching, which stays as it
/// is, and adds their votes. Collective.
void sample_chains(const Workspace& space, const Symmetry& symmetry, const ChainPlan& plan,
                   int first, int last, SampleCounts& counts);

/// The probability of each pair, by the votes.
class Marginals {
 public:
  struct Choice {
    Node column;  ///< An orbit's leader.
    float probability;
  };

  Marginals(const Symmetry& symmetry, const SampleCounts& counts);

  [[nodiscard]] float operator()(Node row, Node column) const;
  /// The orbits that a row was seen in, ascending, with the probability of each of their columns.
  [[nodiscard]] std::span<const Choice> choices(Node row) const;

 private:
  const Symmetry* symmetry_;
  std::vector<std::size_t> offsets_;
  std::vector<Choice> choices_;
};

}  // namespace fovea::matching::refining
