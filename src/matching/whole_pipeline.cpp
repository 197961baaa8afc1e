#include "matching/alternatives.hpp"
#include "matching/from_smaller_side.hpp"
#include "matching/grown.hpp"
#include "matching/packing/packing.hpp"
#include "matching/pipelines.hpp"

namespace fovea::matching {
namespace {

/// Then refining the whole pair takes several times as long as its regions do, for little gain.
bool leaves_little_doubt(const Task& task, const Grown& grown) {
  constexpr Node rows_refined_cheaply = 1500;
  constexpr double least_confident_share = 0.85;
  const MatchOptions& options = task.options;
  return grown.is_proof && task.a.rows.total() > rows_refined_cheaply &&
         options.objective == Objective::likelihood && options.effort != Effort::high &&
         options.top <= stored_neurons &&
         confident_share(task, grown.result) >= least_confident_share;
}

/// Repair and settling get less work where growth has left little in doubt. In clusters it is
/// surer than it should be, so they count as doubt too.
RefineOptions refining_after(const Task& task, const LocalProblem& problem,
                             const MatchResult& grown) {
  constexpr double rows_served_in_full = 3000;
  constexpr double budget_per_doubt = 3;
  RefineOptions options = task.refine_options();
  if (options.objective != Objective::likelihood) return options;
  const std::int64_t unsure =
      std::ranges::count_if(grown.confidence, [](float chance) { return chance < 0.99F; });
  const double rows = problem.a.size();
  const double doubt = static_cast<double>(all_sum(task.a.comm, unsure)) / rows +
                       closure_of(problem.b.offsets, problem.b.neighbours) / 2;
  options.budget = std::min(1.0, std::max(budget_per_doubt * doubt, rows_served_in_full / rows));
  return options;
}

Matching first_matching(const Task& task, const LocalProblem& problem, const Matching& start,
                        const MatchResult& grown) {
  if (start_scores_higher(task, grown.partners)) return start;
  Matching pairs = gather_pairs(task, grown.partners, Gather::to_all);
  return problem.bonus || !start.empty() ? pairs : pack_components(problem, pairs).pairs;
}

/// Whether most of the rows that growth was sure of are where it put them.
bool builds_on(MPI_Comm comm, const MatchResult& refined, const MatchResult& grown) {
  std::int64_t lead = 0;
  for (std::size_t row = 0; row < grown.partners.size(); ++row) {
    if (grown.confidence[row] < confident) continue;
    lead += grown.partners[row] == refined.partners[row] ? 1 : -1;
  }
  return all_sum(comm, lead) > 0;
}

}  // namespace

MatchResult match_whole(const Task& task) {
  LocalProblem problem = gather_problem(task, Gather::to_all);
  const Matching start = gather_pairs(task, task.knowledge.start, Gather::to_all);
  std::optional<Grown> grown = load_grown(task);
  if (!grown) grown = grow_whole(task, problem, start, [](CheckpointWriter&) {});
  if (leaves_little_doubt(task, *grown)) return finish_by_regions(task, terrain_of(task), *grown);
  calibrate_clues(task, grown->result);
  RefineOptions options = refining_after(task, problem, grown->result);
  options.are_related = grown->is_proof;
  const Matching first = first_matching(task, problem, start, grown->result);
  MatchResult whole = refine_from_smaller_side(
      std::move(problem), first, options, task.run,
      [&](CheckpointWriter& checkpoint) { save_grown(task, *grown, checkpoint); });
  tidy_alternatives(whole, task.options.top);
  MatchResult result = scatter_result(task, std::move(whole));
  if (builds_on(task.a.comm, result, grown->result)) apply_trust(task, grown->trust, result);
  return result;
}

}  // namespace fovea::matching
