#include "fovea/matching/score.hpp"
#include "matching/alternatives.hpp"
#include "matching/grown.hpp"
#include "matching/growth/first_window.hpp"
#include "matching/pipelines.hpp"

namespace fovea::matching {
namespace {

constexpr float trust_without_growth = 0.05F;
/// Between unrelated thin graphs, trees of wrong pairs fit closely and cover up to this share.
constexpr float reach_by_chance = 0.33F;
constexpr const char* awaits_landmarks = "grown.awaits_landmarks";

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

Grown grow_partitioned(const Task& task, const Terrain& terrain) {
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
  return {std::move(result)};
}

/// Whether a growth has left most rows without a confident partner.
bool is_stunted(const Task& task, const MatchResult& grown) {
  return confident_share(task, grown) < reach_by_chance;
}

/// Meshes and road maps have no hubs to start from. Finding their landmarks takes the whole pair on
/// one rank, so there is a limit to its size.
bool may_have_landmarks(const Task& task, const Terrain& terrain) {
  constexpr Node most_gathered_nodes = 1 << 21;
  constexpr std::int64_t most_gathered_ends = 1 << 26;
  constexpr float thin_degree = 4;
  const bool may_be_spatial = terrain.is_clustered() || terrain.a.degrees.mean() < thin_degree;
  const bool fits =
      std::max(task.a.rows.total(), task.b.rows.total()) <= most_gathered_nodes &&
      std::max(terrain.a.degrees.ends(), terrain.b().degrees.ends()) <= most_gathered_ends;
  return may_be_spatial && fits && task.options.effort != Effort::fast && !is_dust(terrain.b());
}

std::int64_t conserved_by(const Task& task, const Grown& grown) {
  return score_matching(task.graph_a, task.graph_b, grown.result.partners).conserved_edges;
}

Grown grow_large(const Task& task, const Terrain& terrain) {
  std::optional<Grown> saved = load_grown(task);
  if (saved && !task.run.resumed()->has(awaits_landmarks)) return std::move(*saved);
  Grown grown = saved ? std::move(*saved) : grow_partitioned(task, terrain);
  if (grown.result.unrelated && may_have_landmarks(task, terrain)) {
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

}  // namespace

MatchResult match_partitioned(const Task& task) {
  const bool is_late = any_rank(task.a.comm, task.run.seconds_left() <= 0);
  if (is_late && task.run.resumed() == nullptr && !task.run.safe_point()) {
    MatchResult result = seeds_alone(task);
    keep_start_if_better(task, result);
    return result;
  }
  const Terrain terrain = terrain_of(task);
  MatchResult result = finish_by_regions(task, terrain, grow_large(task, terrain));
  result.unrelated = result.unrelated && is_stunted(task, result);
  keep_start_if_better(task, result);
  return result;
}

}  // namespace fovea::matching
