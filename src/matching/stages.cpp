#include "matching/stages.hpp"

#include "fovea/matching/score.hpp"
#include "matching/alternatives.hpp"
#include "matching/grown.hpp"
#include "matching/refine/from_smaller_side.hpp"
#include "matching/start/guesses.hpp"
#include "matching/start/packing.hpp"

namespace fovea::matching {
namespace {

constexpr float trust_without_growth = 0.05F;
/// Between unrelated thin graphs, trees of wrong pairs fit closely and cover up to this share.
constexpr float reach_by_chance = 0.33F;
constexpr const char* awaits_landmarks = "grown.awaits_landmarks";

StartPairs start_pairs_of(const Task& task, const PreparedPair& pair) {
  StartPairs pairs{task.knowledge.seeds,
                   task.knowledge.start,
                   {},
                   [&] { return guess_hubs(pair); },
                   pair.due_caution()};
  for (Node row = 0; row < task.a.rows.owned() && !task.clues.empty(); ++row) {
    for (const Node column : task.clues.favoured(task.a.rows.first() + row)) {
      pairs.hints.push_back({row, column});
    }
  }
  return pairs;
}

Grown grow_partitioned(const Task& task, const PreparedPair& pair) {
  Run& run = task.run;
  const auto timer = run.phase("grow");
  GrowthLog log(run, task.a.rows.total());
  Run::Save save;
  Growth growth(pair, task.options.attention, [&](const Window& window, double sure) {
    log.add(window, sure);
    return run.safe_point(save);
  });
  save = [&](CheckpointWriter& checkpoint) { growth.save(checkpoint); };
  growth.spread(start_pairs_of(task, pair), run.resumed());
  growth.give_up_if_hopeless();
  growth.settle();
  const Census census = take_census(growth.network());
  const bool has_failed =
      !growth.has_taken(census) || (!census.beats_chance() && census.reach() < reach_by_chance);

  const auto rounding_timer = run.phase("round");
  save = {};
  MatchResult result = growth.round(task.options.top);
  result.converged = !growth.was_stopped();
  result.unrelated = has_failed && result.converged;
  return {std::move(result), census};
}

/// Whether a growth has left most rows without a confident partner.
bool is_stunted(const Task& task, const MatchResult& grown) {
  return confident_share(task, grown) < reach_by_chance;
}

/// Meshes and road maps have no hubs to start from. Finding their landmarks takes the whole pair on
/// one rank, so there is a limit to its size.
bool may_have_landmarks(const Task& task, const PreparedPair& pair) {
  constexpr Node most_gathered_nodes = 1 << 21;
  constexpr std::int64_t most_gathered_ends = 1 << 26;
  constexpr float thin_degree = 4;
  const bool may_be_spatial = pair.is_clustered() || pair.a.degrees.mean() < thin_degree;
  const bool fits = std::max(task.a.rows.total(), task.b.rows.total()) <= most_gathered_nodes &&
                    std::max(pair.a.degrees.ends(), pair.b().degrees.ends()) <= most_gathered_ends;
  return may_be_spatial && fits && task.options.effort != Effort::fast && !is_dust(pair.b());
}

std::int64_t conserved_by(const Task& task, const Grown& grown) {
  return score_matching(task.graph_a, task.graph_b, grown.result.partners).conserved_edges;
}

Grown grow_large(const Task& task, const PreparedPair& pair, Starts starts,
                 std::optional<Grown> saved) {
  Grown grown = saved ? std::move(*saved) : grow_partitioned(task, pair);
  if (starts == Starts::search && grown.result.unrelated && may_have_landmarks(task, pair)) {
    const auto save = [&](CheckpointWriter& checkpoint) {
      save_grown(task, grown, checkpoint);
      checkpoint.put(awaits_landmarks, true);
    };
    Grown other = grow_whole(task, gather_problem(task, Gather::to_first_rank),
                             gather_pairs(task, task.knowledge.start, Gather::to_first_rank), save);
    other.result.unrelated = !other.is_proof && is_stunted(task, other.result);
    grown.result.converged = other.result.converged;
    if (!other.result.unrelated || conserved_by(task, other) > conserved_by(task, grown)) {
      grown = std::move(other);
    }
  }
  if (grown.result.unrelated) grown.trust = std::min(grown.trust, trust_without_growth);
  return grown;
}

/// The answer when there is no time even to prepare.
MatchResult seeds_alone(const Task& task) {
  MatchResult result{.partners = task.knowledge.seeds, .converged = false};
  result.partners.resize(task.a.rows.owned(), no_node);
  for (const Node column : result.partners) result.confidence.push_back(column == no_node ? 0 : 1);
  return result;
}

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

MatchResult refine_whole(const Task& task, const Grown& grown) {
  calibrate_clues(task, grown.result);
  LocalProblem problem = gather_problem(task, Gather::to_all);
  const Matching start = gather_pairs(task, task.knowledge.start, Gather::to_all);
  RefineOptions options = refining_after(task, problem, grown.result);
  options.are_related = grown.is_proof;
  const Matching first = first_matching(task, problem, start, grown.result);
  MatchResult whole = refine_from_smaller_side(
      std::move(problem), first, options, task.run,
      [&](CheckpointWriter& checkpoint) { save_grown(task, grown, checkpoint); });
  tidy_alternatives(whole, task.options.top);
  MatchResult result = scatter_result(task, std::move(whole));
  if (builds_on(task.a.comm, result, grown.result)) apply_trust(task, grown.trust, result);
  return result;
}

}  // namespace

std::int64_t entries_of(const Graph& graph) {
  return all_sum(graph.comm, graph.offsets.back()) * (graph.directed ? 2 : 1);
}

bool is_held_whole(const Graph& a, const Graph& b, const MatchOptions& options) {
  // A small graph gives the ranks too few rows to share, however large the other is.
  constexpr std::int64_t lopsided = 16;
  constexpr std::int64_t entries_per_whole_node = 256;
  const auto [fewer, more] = std::minmax({a.nodes(), b.nodes()});
  const std::int64_t limit = options.whole_limit;
  return more <= (fewer * lopsided <= limit ? limit * lopsided : limit) &&
         std::max(entries_of(a), entries_of(b)) <= entries_per_whole_node * limit;
}

Grown grow(const Task& task, Starts starts) {
  Run& run = task.run;
  std::optional<Grown> saved = load_grown(task);
  if (saved && !run.resumed()->has(awaits_landmarks)) return std::move(*saved);
  if (starts == Starts::search && is_held_whole(task.graph_a, task.graph_b, task.options)) {
    return grow_whole(task, gather_problem(task, Gather::to_first_rank),
                      gather_pairs(task, task.knowledge.start, Gather::to_first_rank),
                      [](CheckpointWriter&) {});
  }
  const bool is_late = any_rank(task.a.comm, run.seconds_left() <= 0);
  if (is_late && run.resumed() == nullptr && !run.safe_point()) return {seeds_alone(task)};
  const auto pair = prepare_pair(task);
  Grown grown = grow_large(task, *pair, starts, std::move(saved));
  grown.prepared = pair;
  return grown;
}

MatchResult refine(const Task& task, const Grown& grown) {
  if (is_held_whole(task.graph_a, task.graph_b, task.options) &&
      !leaves_little_doubt(task, grown)) {
    return refine_whole(task, grown);
  }
  MatchResult result = finish_by_regions(task, grown);
  result.unrelated = result.unrelated && is_stunted(task, result);
  keep_start_if_better(task, result);
  return result;
}

}  // namespace fovea::matching
