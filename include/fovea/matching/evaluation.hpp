#pragma once

// How a matching compares with the truth. No figure depends on the rank count.

#include <compare>
#include <span>
#include <vector>

#include "fovea/matching/match.hpp"

namespace fovea::matching {

struct TruePair {
  Node row = no_node;  ///< Of A, counted from this rank's first.
  Node column = no_node;
  auto operator<=>(const TruePair&) const = default;  // NOLINT(modernize-use-nullptr)
};

/// The true pairs of the rows that this rank owns, sorted. A node may have several partners, and
/// any of them is then right.
using Truth = std::vector<TruePair>;

/// The matched nodes whose confidence is at least `from`, and below `to` unless that is 1.
struct CalibrationBin {
  double from = 0;
  double to = 0;
  std::int64_t nodes = 0;
  double confidence = 0;  ///< Their mean.
  double accuracy = 0;
};

/// Shares of the nodes of A that have a true partner. All but `accuracy` leave out the seeds.
/// A node's candidates are its partner and its alternatives, ranked by probability.
struct Evaluation {
  double accuracy = 0;         ///< The partner is right.
  std::int64_t evaluated = 0;  ///< Nodes with a true partner that are no seeds.
  double hits_at_1 = 0;        ///< The first candidate is right.
  double hits_at_10 = 0;       ///< One of the first ten is.
  double mrr = 0;              ///< The mean of 1 / rank of the first right one, or of 0.
  std::vector<CalibrationBin> calibration;  ///< Only the bins with nodes.
};

/// Collective. If `result` has no confidences, candidates rank as listed and there is no
/// calibration.
/// @param seeds For each owned row, its known partner or `no_node`; may be empty.
[[nodiscard]] Evaluation evaluate(MPI_Comm comm, const MatchResult& result, const Truth& truth,
                                  std::span<const Node> seeds = {});

}  // namespace fovea::matching
