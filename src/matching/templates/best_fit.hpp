// The fit of least misfit, where no exact one is known. Wide beams find a place for the whole
// template, and narrow ones then re-place the surroundings of its missing edges (large
// neighbourhood search). Ranks share out a fixed number of such searches in each round.
#pragma once

#include "fovea/run/run.hpp"
#include "matching/templates/fit_marginals.hpp"
#include "matching/templates/problem.hpp"

namespace fovea::matching::templates {

struct BestFit {
  Fit fit;
  FitMarginals marginals;  ///< Over the answers of independent searches.
  bool is_proved = false;  ///< No fit has less misfit.
};

/// Collective. Takes checkpoints if there is a `save_more`, which adds to them.
/// @param least_misfit What no fit can go below.
/// @param resumed One of its own checkpoints, or null.
[[nodiscard]] BestFit find_best_fit(const Problem& problem, std::int64_t least_misfit,
                                    std::int64_t work, Run& run, const CheckpointReader* resumed,
                                    const Run::Save& save_more);

/// The pairs of the template's nodes whose links differ from their images', each once.
[[nodiscard]] std::vector<Edge> misfit_pairs(const Problem& problem, const Fit& fit);

}  // namespace fovea::matching::templates
