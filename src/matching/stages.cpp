#include "matching/stages.hpp"

#include "fovea/matching/score.hpp"
#include "matching/alternatives.hpp"
#include "matching/copies/layers.hpp"
#include "matching/grow/prepared_pair.hpp"
#include "matching/grown.hpp"
#include "matching/model/agreement.hpp"
#include "matching/refine/component_rivals.hpp"
#include "matching/refine/from_smaller_side.hpp"
#include "matching/refine/overlap.hpp"
#include "matching/refine/regions.hpp"
#include "matching/start/equal_weights.hpp"
#include "matching/start/packing.hpp"

namespace fovea::matching {
namespace {

/// Under an explicit objective, the answer must not score less than the user's start.
void keep_start_if_better(const Task& task, MatchResult& result) {
  const auto is_seed = [](Node column) { return column != no_node; };
  if (any_rank(task.a.comm, std::ranges::any_of(task.knowledge.seeds, is_seed)) ||
      !start_scores_higher(task, result.partners)) {
    return;
  }
  for (Node row = 0; row < task.a.rows.owned(); ++row) {
    if (result.partners[row] != task.knowledge.start[row]) result.confidence[row] = 0;
  }
  result.partners = task.knowledge.start;
  tidy_alternatives(result, task.options.top);
}

/// Then refining the whole pair takes several times as long as its regions do, for little gain.
bool leaves_little_doubt(const Task& task, const Grown& grown) {
  constexpr Node rows_refined_cheaply = 1500;
  constexpr double least_confident_share = 0.85;
  const MatchOptions& options = task.options;
  return grown.is_proof && grown.result.rivals.empty() &&
         task.a.rows.total() > rows_refined_cheaply && options.objective == Objective::likelihood &&
         options.effort != Effort::high &&
         confident_share(task, grown.result) >= least_confident_share;
}

/// Repair and settling get less work where growth has left little in doubt. In clusters it is
/// surer than it should be, so they count as doubt too.
RefineOptions refining_after(const Task& task, const LocalProblem& problem, const Grown& grown) {
  constexpr double budget_per_doubt = 3;
  RefineOptions options = task.refine_options();
  if (options.objective != Objective::likelihood) return options;
  const std::int64_t unsure =
      std::ranges::count_if(grown.result.confidence, [](float chance) { return chance < 0.99F; });
  const double rows = problem.a.size();
  const Node fewer = std::min(problem.a.size(), problem.b.size());
  const double doubt =
      static_cast<double>(all_sum(task.a.comm, unsure)) / rows + closure_of(problem.b) / 2;
  options.budget = std::min(affordable_budget(fewer, fewer),
                            std::max(budget_per_doubt * doubt, rows_served_in_full / rows));
  return options;
}

Matching first_matching(const Task& task, const LocalProblem& problem, const Matching& start,
                        const MatchResult& grown) {
  if (start_scores_higher(task, grown.partners)) return start;
  Matching pairs = gather_pairs(task, grown.partners, Gather::to_all);
  return problem.bonus || !start.empty() ? pairs : pack_components(problem, pairs).pairs;
}

/// Whether a start is worth a replica of its own.
bool mostly_differs(const Matching& start, const Matching& first) {
  std::int64_t lead = 0;
  for (std::size_t row = 0; row < start.size(); ++row) {
    if (start[row] != no_node) lead += first.empty() || start[row] != first[row] ? 1 : -1;
  }
  return lead > 0;
}

/// Where both graphs lose many links, a chain seldom leaves the wrong subtrees that repair has
/// fitted. Without clusters, growth's belief propagation is nearly exact and knows that doubt, so
/// its lower probability gets up to half of the weight.
void keep_doubt_of_growth(const Task& task, const Grown& grown, MatchResult& result) {
  constexpr float closely_kept = 0.9F;
  constexpr float weight_per_loss = 5;
  const float kept = std::max(grown.census.kept_in_a, grown.census.kept_in_b);
  const float weight = std::min(0.5F, weight_per_loss * (closely_kept - kept));
  if (weight <= 0 || !grown.is_proof || grown.is_fitted || !task.clues.given().empty() ||
      result.solution_probabilities.size() > 1) {
    return;
  }
  std::vector<float> factors(result.partners.size(), 1);
  for (std::size_t row = 0; row < factors.size(); ++row) {
    const float own = grown.result.confidence[row];
    const float by_growth =
        grown.result.partners[row] == result.partners[row] ? own : std::min(own, 1 - own);
    if (by_growth < result.confidence[row])
      factors[row] = std::lerp(1.0F, by_growth / result.confidence[row], weight);
    result.confidence[row] *= factors[row];
  }
  for (Alternative& one : result.alternatives) one.probability *= factors[one.row];
}

MatchResult refine_whole(const Task& task, const Grown& grown) {
  calibrate_clues(task, grown.result);
  LocalProblem problem = gather_problem(task, Gather::to_all);
  if (task.options.objective == Objective::likelihood && !grown.result.unrelated)
    add_layers(task, sure_partners(grown.result, confident), problem);
  const Matching start = gather_pairs(task, task.knowledge.start, Gather::to_all);
  RefineOptions options = refining_after(task, problem, grown);
  // Most types would not agree between the pairs that growth finds in unrelated graphs.
  options.are_related = grown.is_proof || problem.a.layers.kept > 0.5F;
  options.is_confirmed = grown.is_proof || grown.is_confirmed;
  options.solutions = task.options.solutions;
  const Matching first = first_matching(task, problem, start, grown.result);
  for (const Rival& rival : grown.result.rivals) {
    options.rivals.push_back(gather_pairs(task, rival.partners, Gather::to_all));
  }
  if (Matching pairs = pair_by_equal_weights(problem); mostly_differs(pairs, first)) {
    options.rivals.push_back(std::move(pairs));
  }
  MatchResult whole = refine_from_smaller_side(
      std::move(problem), first, options, task.run,
      [&](CheckpointWriter& checkpoint) { save_grown(task, grown, checkpoint); });
  tidy_alternatives(whole, task.options.top);
  MatchResult result = scatter_result(task, std::move(whole));
  keep_doubt_of_growth(task, grown, result);
  if (options.objective != Objective::likelihood)
    share_with_rivals(task, grown.result.rivals, result);
  return result;
}

bool refines_whole(const Task& task, const Grown& grown) {
  // A checkpoint goes on as it began, whatever release or option chose the way.
  if (const CheckpointReader* resumed = task.run.resumed()) {
    if (holds_refinement(*resumed) || holds_regions(*resumed)) return holds_refinement(*resumed);
  }
  return is_held_whole(task.graph_a, task.graph_b, task.options) &&
         !leaves_little_doubt(task, grown);
}

}  // namespace

std::int64_t entries_of(const Graph& graph) {
  return all_sum(graph.comm, graph.offsets.back()) * (graph.directed ? 2 : 1);
}

bool is_held_whole(const Graph& a, const Graph& b, const MatchOptions& options) {
  constexpr std::int64_t most_entries = 1 << 24;
  constexpr Node most_nodes = 1 << 20;
  // With less for each row, sampling has not the sweeps that it needs.
  const double least_budget = options.effort == Effort::high ? 0.03 : 0.13;
  const auto [fewer, more] = std::minmax({a.nodes(), b.nodes()});
  return more <= most_nodes && affordable_budget(fewer, fewer) >= least_budget &&
         std::max(entries_of(a), entries_of(b)) <= most_entries;
}

MatchResult refine_by_regions(const Task& task, const Grown& grown) {
  MatchResult result = grown.result;
  result.rivals.clear();
  // Some rows of any failed growth are sure by chance, also where regions then mend the rest.
  constexpr float trust_in_failure = 0.05F;
  if (result.unrelated) apply_trust(task, trust_in_failure, result);
  float related = 1;
  if (!task.run.timed_out()) {
    calibrate_clues(task, result);
    const auto pair = grown.prepared ? grown.prepared : prepare_pair(task, grown.ignores_weights);
    refine_regions(task, *pair, result,
                   [&](CheckpointWriter& checkpoint) { save_grown(task, grown, checkpoint); });
    // Exact copies of unusual components are no chance, however little else fits.
    constexpr double least_copied_share = 0.05;
    const bool has_copies = confident_share(task, result) >= least_copied_share && is_dust(pair->b);
    if (!grown.is_proof && !grown.is_confirmed && !has_copies && grown.result.converged)
      related = relatedness(measure_overlap(*pair, result.partners, task.knowledge.seeds));
  }
  apply_trust(task, related * (grown.result.rivals.empty() ? grown.trust : 1), result);
  result.unrelated = is_unrelated(related);
  keep_start_if_better(task, result);
  share_with_rivals(task, grown.result.rivals, result);
  return result;
}

MatchResult refine(const Task& task, const Grown& grown) {
  MatchResult result =
      refines_whole(task, grown) ? refine_whole(task, grown) : refine_by_regions(task, grown);
  if (task.options.objective == Objective::likelihood && !result.unrelated &&
      !task.run.timed_out()) {
    refine_components(task, grown.prepared ? grown.prepared->b : task.b.shared(task.machine),
                      result);
  }
  result.converged = result.converged && grown.result.converged && !task.run.timed_out();
  if (!result.converged) task.run.set_timed_out();
  return result;
}

}  // namespace fovea::matching
