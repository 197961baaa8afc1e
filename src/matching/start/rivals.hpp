// A graph that is nearly symmetric fits its copy in several ways, and a growth that has found one
// of them shows no doubt. So further growths start from the guesses that the answer contradicts.
#pragma once

#include "matching/grow/growth.hpp"

namespace fovea::matching {

/// Of a growth from a doubtful start. In a graph of long paths and no triangles, two links are all
/// that a true pair has to show, and caution would stop it too.
[[nodiscard]] inline float trial_caution(const PreparedPair& pair,
                                         std::span<const Hint> extremities) {
  return pair.is_clustered() || extremities.empty() ? 1 : 0;
}

struct RivalSearch {
  std::span<const Hint> guesses;  ///< For the owned rows, by row.
  // Guesses to be tried one at a time, before those and after them. Only for a lone rank.
  std::span<const Hint> extremities{};
  std::span<const Hint> single_guesses{};
  std::span<const Node> seeds{};  ///< For the owned rows. A rival must find them by itself.
  AttentionOptions attention{};
  Growth::Watcher watcher;
  double most_lag = 3;       ///< Of a rival behind the answer, in standard deviations.
  bool seeks_parts = false;  ///< A rival may move only a part that has a symmetry of its own.
};

inline constexpr double whole_symmetry_share = 0.75;

/// Whether the guesses and seeds leave room for a rival to `partners`. If the parent is symmetric,
/// the guesses favour a rival as much as the answer. Collective.
/// @param least_share Of the answer's support. Less suits few guesses, or the symmetry of a part.
[[nodiscard]] bool may_have_rivals(MPI_Comm comm, std::span<const Node> partners,
                                   std::span<const Hint> guesses, std::span<const Node> seeds,
                                   double least_share = whole_symmetry_share);

/// Sets the rivals of `answer` to the other whole matchings that fit about as well. One that fits
/// clearly better takes its place. Collective.
void find_rivals(const PreparedPair& pair, const RivalSearch& search, MatchResult& answer);

}  // namespace fovea::matching
