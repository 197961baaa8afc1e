#pragma once

#include "fovea/matching/match.hpp"
#include "matching/evidence/clues.hpp"
#include "matching/graph/links.hpp"
#include "matching/refine/refine.hpp"

namespace fovea::matching {

namespace fitted {
struct LabelledPair;
}  // namespace fitted

/// The confidence from which a row of one stage is something for the next to build on.
inline constexpr float confident = 0.9F;

/// One call of `match`, with its inputs in the form that all stages share.
struct Task {
  Machine machine;
  const Graph& graph_a;
  const Graph& graph_b;
  const Links& a;
  const Links& b;
  const Knowledge& knowledge;
  Clues& clues;
  const MatchOptions& options;
  Run& run;
  mutable std::shared_ptr<const fitted::LabelledPair> labelled_pair{};

  /// Made on first use. Collective.
  [[nodiscard]] const fitted::LabelledPair& labelled() const;
  [[nodiscard]] bool has_types() const { return graph_a.typed() && graph_b.typed(); }
  /// Whether the user overrides what the clues are found to be worth.
  [[nodiscard]] bool shifts_balance() const { return options.trust_clues.value_or(0.5) != 0.5; }
  [[nodiscard]] RefineOptions refine_options() const {
    return {options.objective, options.effort, options.seed, options.top};
  }
};

/// The whole pair, on every rank or on rank 0 alone. Collective.
[[nodiscard]] LocalProblem gather_problem(const Task& task, Gather to);

/// A column for each row of A on all ranks, from each rank's own; empty if no rank has any.
[[nodiscard]] Matching gather_pairs(const Task& task, std::span<const Node> owned, Gather to);

/// Each rank's rows of an answer that rank 0 holds whole. Collective.
[[nodiscard]] MatchResult scatter_result(const Task& task, MatchResult whole);

/// The user's starting matching instead of `found`, if it scores higher on an explicit objective.
/// Collective; both are for the owned rows.
[[nodiscard]] bool start_scores_higher(const Task& task, std::span<const Node> found);

/// Fits the worth of the clues, and of the types of links, to the confident rows of a first answer
/// for the owned rows. Collective.
void calibrate_clues(const Task& task, const MatchResult& first);

}  // namespace fovea::matching
