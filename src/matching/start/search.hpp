#pragma once

#include "fovea/run/effort.hpp"
#include "matching/grow/growth.hpp"
#include "matching/stages.hpp"

namespace fovea::matching {

struct SearchOptions {
  AttentionOptions attention;
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
  int top = 1;
  std::function<bool()> must_stop = [] { return false; };  ///< Asked often.
};

using RoundObserver = std::function<void(const Window&, double sure)>;

/// Grows a matching of a pair that is held whole, and tries other pairs until one growth spans
/// the pair, two of them agree, or the effort is spent. Serial.
/// @param start A matching to grow from first, or empty.
/// @param observe Told of each round, and of the share of the rows that are then sure.
[[nodiscard]] Grown search_growths(
    const LocalProblem& problem, const Matching& start, const SearchOptions& options,
    const RoundObserver& observe = [](const Window&, double) {});

}  // namespace fovea::matching
