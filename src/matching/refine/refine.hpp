#pragma once

// Refinement: repair by jumping windows, then sampling, for each of a few replicas that are pooled.

#include <cstdint>
#include <vector>

#include "fovea/matching/match.hpp"
#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// Up to so many rows have the whole `budget`, however little is in doubt.
inline constexpr double rows_served_in_full = 3000;

struct RefineOptions {
  Objective objective = Objective::likelihood;
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
  int top = 1;                     ///< Candidates wanted for each row, its partner included.
  double budget = 1;               ///< Scales the work that `effort` allows for each unpinned row.
  bool are_related = false;        ///< Known already, however much of the matching is chance.
  bool is_confirmed = false;       ///< Other searches would come to the start too.
  std::int64_t solutions = 1;      ///< Whole matchings wanted, the answer included.
  std::vector<Matching> rivals{};  ///< Further starts, each of which may be another solution.
};

/// Improves a matching and says how sure each row is. With an explicit objective, every node of
/// the smaller graph gets a partner and the score is at least that of `start`, once completed.
///
/// Collective on `run.comm()`, whose ranks all pass the same arguments and get the same answer,
/// whatever their number. If `run` resumes a checkpoint written here, `start` is not used.
/// @param start One entry for each node of A, or empty. Pinned pairs override it.
/// @param save_context Called for each checkpoint, to add what the caller needs to come back here.
[[nodiscard]] MatchResult refine(const LocalProblem& problem, const Matching& start,
                                 const RefineOptions& options, Run& run,
                                 const Run::Save& save_context = {});

/// Whether a checkpoint was written by `refine`.
[[nodiscard]] bool holds_refinement(const CheckpointReader& checkpoint);

}  // namespace fovea::matching
