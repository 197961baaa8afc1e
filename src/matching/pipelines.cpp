#include "matching/pipelines.hpp"

#include "matching/alternatives.hpp"
#include "matching/from_smaller_side.hpp"
#include "matching/growth/first_window.hpp"
#include "matching/growth/search.hpp"
#include "matching/regions/regions.hpp"

namespace fovea::matching {
namespace {

constexpr double updates_per_row = 1.5;  // typically, for the progress bar
constexpr const char* grown_partners = "grown.partners";

/// Counts a round of growth and shows it.
class GrowthLog {
 public:
  GrowthLog(Run& run, Node rows) : run_(run), expected_updates_(updates_per_row * rows) {}

  void add(const Window& window, double sure) {
    run_.count_round();
    run_.count_updates(std::ssize(window.units));
    run_.record({{"sure", sure}, {"window", static_cast<double>(window.size)}});
    updates_ += static_cast<double>(window.size);
    run_.progress(1 - std::exp(-2 * updates_ / expected_updates_));
  }

 private:
  Run& run_;
  double expected_updates_;
  double updates_ = 0;
};

/// On rank 0.
MatchResult grow_whole(const Task& task, const LocalProblem& problem, const Matching& start) {
  const auto timer = task.run.phase("grow");
  if (rank_of(task.a.comm) != 0) return {};
  const double seconds_for_refining = task.run.has_time_limit() ? task.run.seconds_left() / 3 : 0;
  GrowthLog log(task.run, problem.a.size());
  const MatchOptions& options = task.options;
  return search_growths(problem, start,
                        {options.attention, options.effort, options.seed, options.top},
                        [&](const Window& window, double sure) {
                          log.add(window, sure);
                          return task.run.seconds_left() > seconds_for_refining;
                        });
}

Nuclei nuclei_of(const Task& task, const Terrain& terrain) {
  Nuclei nuclei{task.knowledge.seeds,
                task.knowledge.start,
                {},
                [&] { return guess_hubs(terrain); },
                terrain.due_caution()};
  for (Node row = 0; row < task.a.rows.owned() && !task.clues.empty(); ++row) {
    for (const Node column : task.clues.favoured(task.a.rows.first() + row)) {
      nuclei.hints.push_back({row, column});
    }
  }
  return nuclei;
}

MatchResult grow_partitioned(const Task& task, const Terrain& terrain) {
  Run& run = task.run;
  const auto timer = run.phase("grow");
  GrowthLog log(run, task.a.rows.total());
  Run::Save save;
  Growth growth(terrain, task.options.attention, [&](const Window& window, double sure) {
    log.add(window, sure);
    return run.safe_point(save);
  });
  save = [&](CheckpointWriter& checkpoint) { growth.save(checkpoint); };
  growth.spread(nuclei_of(task, terrain), run.resumed());
  growth.settle();
  const bool has_failed = !growth.has_taken(take_census(growth.network()));

  const auto rounding_timer = run.phase("round");
  save = {};
  MatchResult result = growth.round(task.options.top);
  result.converged = !growth.was_stopped();
  result.unrelated = has_failed && result.converged;
  return result;
}

/// Whether a growth has left most rows without a confident partner.
bool is_stunted(const Task& task, const MatchResult& grown) {
  constexpr double least_share = 0.2;
  const std::int64_t confident =
      std::ranges::count_if(grown.confidence, [](float chance) { return chance > 0.9F; });
  const Node most = std::min(task.a.rows.total(), task.b.rows.total());
  return static_cast<double>(all_sum(task.a.comm, confident)) < least_share * most;
}

/// Meshes and road maps have no hubs to start from. Finding their landmarks takes the whole pair,
/// so rank 0 gathers it, up to a size, if growth from the hubs has failed.
MatchResult grow_large(const Task& task, const Terrain& terrain) {
  constexpr Node most_gathered_nodes = 1 << 21;
  constexpr std::int64_t most_gathered_ends = 1 << 26;
  constexpr float thin_degree = 4;
  constexpr float most_confidence_without_growth = 0.5F;
  MatchResult grown = grow_partitioned(task, terrain);
  const bool may_be_spatial = terrain.is_clustered() || terrain.a.degrees.mean() < thin_degree;
  const bool fits =
      std::max(task.a.rows.total(), task.b.rows.total()) <= most_gathered_nodes &&
      std::max(terrain.a.degrees.ends(), terrain.b().degrees.ends()) <= most_gathered_ends;
  if (grown.unrelated && may_be_spatial && fits && task.options.effort != Effort::fast) {
    const LocalProblem problem = gather_problem(task, Gather::to_first_rank);
    const Matching start = gather_pairs(task, task.knowledge.start, Gather::to_first_rank);
    grown = scatter_result(task, grow_whole(task, problem, start));
    grown.unrelated = is_stunted(task, grown);
  }
  if (!grown.unrelated) return grown;
  for (Node row = 0; row < task.a.rows.owned(); ++row) {
    if (!task.knowledge.seeds.empty() && task.knowledge.seeds[row] != no_node) continue;
    grown.confidence[row] = std::min(grown.confidence[row], most_confidence_without_growth);
  }
  return grown;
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

void save_grown(const Task& task, const MatchResult& grown, CheckpointWriter& checkpoint) {
  checkpoint.put_slices(grown_partners, grown.partners);
  checkpoint.put_slices("grown.confidence", grown.confidence);
  std::vector<Alternative> alternatives = grown.alternatives;
  for (Alternative& one : alternatives) one.row += task.a.rows.first();
  checkpoint.put_slices("grown.alternatives", alternatives);
  checkpoint.put("grown.unrelated", grown.unrelated);
}

MatchResult load_grown(const Partition& rows, const CheckpointReader& checkpoint) {
  MatchResult grown{std::vector<Node>(rows.owned()), std::vector<float>(rows.owned())};
  checkpoint.read_slice(grown_partners, rows.first(), grown.partners);
  checkpoint.read_slice("grown.confidence", rows.first(), grown.confidence);
  for (Alternative one : checkpoint.get_array<Alternative>("grown.alternatives")) {
    if (!rows.owns(one.row)) continue;
    one.row -= rows.first();
    grown.alternatives.push_back(one);
  }
  grown.unrelated = checkpoint.get<bool>("grown.unrelated");
  return grown;
}

bool resumes_after_growth(const Run& run) {
  return run.resumed() != nullptr && run.resumed()->has(grown_partners);
}

}  // namespace

MatchResult match_whole(const Task& task) {
  LocalProblem problem = gather_problem(task, Gather::to_all);
  const Matching start = gather_pairs(task, task.knowledge.start, Gather::to_all);
  const MatchResult grown = resumes_after_growth(task.run)
                                ? load_grown(task.a.rows, *task.run.resumed())
                                : scatter_result(task, grow_whole(task, problem, start));
  calibrate_clues(task, grown);
  const RefineOptions options = refining_after(task, problem, grown);
  const bool keeps_start = start_scores_higher(task, grown.partners);
  MatchResult whole = refine_from_smaller_side(
      std::move(problem), keeps_start ? start : gather_pairs(task, grown.partners, Gather::to_all),
      options, task.run,
      [&](CheckpointWriter& checkpoint) { save_grown(task, grown, checkpoint); });
  tidy_alternatives(whole, task.options.top);
  return scatter_result(task, std::move(whole));
}

MatchResult match_partitioned(const Task& task) {
  PairBonus bonus;
  if (!task.clues.empty()) {
    bonus = [&](Node row, Node column) { return task.clues(task.a.rows.first() + row, column); };
  }
  const Terrain terrain(task.machine, task.a, task.b, bonus);
  const MatchResult grown = resumes_after_growth(task.run)
                                ? load_grown(task.a.rows, *task.run.resumed())
                                : grow_large(task, terrain);
  MatchResult result = grown;
  const bool wants_more =
      task.options.effort != Effort::fast || task.options.objective != Objective::likelihood;
  if (wants_more && grown.converged) {
    calibrate_clues(task, grown);
    refine_regions(task, terrain, result,
                   [&](CheckpointWriter& checkpoint) { save_grown(task, grown, checkpoint); });
  }
  const auto is_seed = [](Node column) { return column != no_node; };
  if (!any_rank(task.a.comm, std::ranges::any_of(task.knowledge.seeds, is_seed)) &&
      start_scores_higher(task, result.partners)) {
    for (Node row = 0; row < task.a.rows.owned(); ++row) {
      if (result.partners[row] != task.knowledge.start[row]) result.confidence[row] = 0;
    }
    result.partners = task.knowledge.start;
    tidy_alternatives(result, task.options.top);
  }
  return result;
}

}  // namespace fovea::matching
