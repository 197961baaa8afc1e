#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

namespace fovea::matching {

/// Compares two whole matchings, without trusting the model. If the graphs' parent is symmetric,
/// a matching and its mirror image differ in score only by which edges noise took, yet by many
/// nats. So the difference is measured against its own scatter over the rows (Vuong's test).
struct ScoreDifference {
  /// A rival that lags by this many standard deviations has half the weight of the best.
  static constexpr double tolerated_lag = 2.5;
  static constexpr double least_search_error = 0.01;

  /// A row that the two place differently, with the score of its edges in each.
  void add(double best, double rival) {
    rows += 1;
    lead += best - rival;
    squares += (best - rival) * (best - rival);
    total += best;
  }

  /// In standard deviations; negative if the rival is ahead.
  /// @param search_error The share of the score by which either may miss its optimum.
  /// @param most_variance A bound from how little the best matching loses.
  [[nodiscard]] double lag(double search_error,
                           double most_variance = std::numeric_limits<double>::infinity()) const {
    if (rows == 0) return 0;
    // An edge counts at both of its ends.
    const double scatter = std::min(2 * (squares - lead * lead / rows), most_variance);
    return lead / std::sqrt(std::max(scatter, 1.0) + std::pow(search_error * total, 2));
  }

  /// The odds of a rival against the best: the chance that its lag is noise, which has a normal
  /// density, and not a worse fit, which has a flat one.
  [[nodiscard]] static double odds(double lag) {
    return 1 / (1 + std::exp(std::min(50.0, (lag * lag - tolerated_lag * tolerated_lag) / 2)));
  }

  double rows = 0;
  double lead = 0;
  double squares = 0;
  double total = 0;
};

/// Solutions agree on the few rows that their symmetry fixes, and wherever one has mistaken a row
/// for its image, as half of all mistakes do. So the rarer agreement is, the more it raises the
/// odds of a mistake.
/// @param agreed The share of the rows on which the two likeliest solutions agree.
/// @param own The probability of the solution that `confidence` is for.
inline void discount_coincidence(double agreed, double own, std::span<float> confidence) {
  const double factor = std::max(1.0, 0.5 / (agreed + 1e-4));
  for (float& chance : confidence) {
    if (chance > own)
      chance = static_cast<float>(std::max(own, chance / (chance + factor * (1 - chance))));
  }
}

/// Two matchings are one solution if they agree on this share of what they are sure of.
inline constexpr double agreement_within_solution = 0.4;

/// Graphs that fit each other in this many ways have no correspondence to find, as rings have not.
inline constexpr int most_solutions = 12;

}  // namespace fovea::matching
