// One chain near one answer cannot see its rivals. So a pair that is in doubt is solved several
// times from independent starts, and the samples of these replicas are pooled.
#pragma once

#include "matching/refine/likelihood.hpp"
#include "matching/refine/marginals.hpp"
#include "matching/refine/refine.hpp"
#include "matching/refine/verdict.hpp"

namespace fovea::matching::refining {

/// Where a replica starts.
enum class Origin : std::int32_t {
  given,
  rival,    ///< Another start of the caller's, or the image of a replica under a symmetry.
  planted,  ///< A growth from a few of the best replica's pairs.
  scratch,  ///< A search of its own.
};

struct Replica {
  struct Summary {
    Origin origin = Origin::given;
    float relatedness = 1;
    float of_shortcuts = 1;  ///< As in `Likelihood::share_of_shortcuts`.
    Noise noise;
    FixedScore score = 0;  ///< Under its own noise.
  };

  Summary summary;
  Matching likeliest;
  SampleCounts counts;  ///< At least one sample.
};

[[nodiscard]] const Replica& best_of(std::span<const Replica> replicas);

/// How much of what one replica is sure of among its `pairs` another finds too.
[[nodiscard]] double agreement(const Model& model, const Matching& pairs, const Marginals& own,
                               const Marginals& other);

/// The odds of another solution against the best.
/// @param search_error The share of the score by which either may miss its optimum.
[[nodiscard]] double odds_of_rival(const Pairing& best, const Pairing& rival, double search_error);

/// The probability that the best fit is more than chance, and is not one of very many.
[[nodiscard]] float pooled_relatedness(const Model& model, const Symmetry& symmetry,
                                       std::span<const Replica> replicas);

/// Groups the replicas that mostly agree into solutions, weighs those, and gives the likeliest as
/// the answer, with probabilities over all of them.
/// @param model Must score by the noise of the best replica.
[[nodiscard]] MatchResult pool(const Model& model, const Symmetry& symmetry,
                               std::span<const Replica> replicas, const RefineOptions& options);

}  // namespace fovea::matching::refining
