// Growth needs a few right pairs to start from. These are serial, for a pair that is held whole.
#pragma once

#include "fovea/matching/match.hpp"
#include "matching/graph/local_problem.hpp"
#include "matching/grow/growth.hpp"

namespace fovea::matching {

/// Repair and the chains see all the matchings of fewer.
inline constexpr Node fewest_rows_to_search = 12;

struct SearchOptions {
  AttentionOptions attention = MatchOptions{}.attention;
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
  bool ignores_weights = false;
  std::function<bool()> must_stop = [] { return false; };  ///< Asked often.
  /// Told of each round, and of the share of the rows that are then sure.
  std::function<void(const Window&, double sure)> observe = [](const Window&, double) {};
};

struct FoundStart {
  Matching pairs;
  std::vector<Rival> rivals{};
  /// The chance that it is right as a whole, given the other growths that fitted closely.
  float trust = 1;
  bool is_confirmed = false;  ///< One growth spanned the pair, or two of them agreed.
};

/// Tries further starts after a first growth, until one is confirmed or the effort is spent, and
/// then looks for its rivals.
/// @param first The sure pairs of that growth.
[[nodiscard]] FoundStart search_starts(const LocalProblem& problem, const Matching& first,
                                       const Census& census, const SearchOptions& options);

/// The matching after each near-symmetry of the parent. The union of the two graphs under the
/// matching stands for the parent, and has lost far fewer edges than either.
[[nodiscard]] std::vector<Matching> images_under_symmetry(const LocalProblem& problem,
                                                          const Matching& pairs,
                                                          const SearchOptions& options);

/// A matching that owes as little as possible to an earlier one. It grows from a random half of the
/// guesses, and from `planted`; if that is empty, it has a search of its own.
[[nodiscard]] Matching grow_replica(const LocalProblem& problem, const Matching& planted,
                                    const SearchOptions& options);

}  // namespace fovea::matching
