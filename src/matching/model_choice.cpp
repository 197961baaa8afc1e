#include "matching/model_choice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "matching/evidence/attribute_table.hpp"
#include "matching/evidence/clue_kinds.hpp"
#include "matching/grown.hpp"
#include "matching/model/agreement.hpp"
#include "matching/model/clue_matching.hpp"
#include "matching/model/fit.hpp"
#include "matching/stages.hpp"

namespace fovea::matching {
namespace {

Agreement agreement_within(const Task& task, std::span<const Node> partners) {
  return {task, gather_anchors(task.a, partners, most_anchors), partners};
}

/// What the user's clues and start say alone.
struct ClueAnswer {
  explicit ClueAnswer(const Task& task) : clues(task.clues.given()) {
    std::vector<Prior> pairs;
    for (Node row = 0; row < std::ssize(task.knowledge.start); ++row) {
      const Node column = task.knowledge.start[row];
      if (column != no_node) pairs.push_back({task.a.rows.first() + row, column, 1});
    }
    if (any_rank(task.a.comm, !pairs.empty())) {
      start = fitted::make_prior_clue({task.machine, task.a, task.b}, pairs);
      clues.push_back(start.get());
    }
    if (clues.empty()) return;
    // Both ends of a link must be right, so this takes pairs of which at least half are.
    constexpr double least_kept = 0.25;
    result = fitted::match_by_clues(task, clues);
    const std::vector<Node> sure = sure_partners(result, fitted::sure_by_clues);
    is_decisive = !gather_anchors(task.a, sure, 1).empty() ||
                  agreement_within(task, result.partners).beats_chance();
    const Agreement agreement = agreement_within(task, sure);
    is_borne_out = agreement.beats_chance() && agreement.kept() >= least_kept;
  }

  std::unique_ptr<fitted::Clue> start;
  std::vector<fitted::Clue*> clues;
  MatchResult result;
  bool is_decisive = false;   ///< It is sure of some pair, or its pairs conserve links.
  bool is_borne_out = false;  ///< By the links between its sure pairs.
};

/// Whether most of the rows that both are sure of have different partners.
bool disagree(MPI_Comm comm, const MatchResult& x, const MatchResult& y) {
  std::int64_t lead = 0;
  for (std::size_t row = 0; row < x.partners.size(); ++row) {
    if (std::min(x.confidence[row], y.confidence[row]) < fitted::sure_by_clues) continue;
    lead += x.partners[row] == y.partners[row] ? -1 : 1;
  }
  return all_sum(comm, lead) > 0;
}

/// With fewer, the weights are too uncertain to beat a model that is only roughly right.
constexpr std::int64_t many_seeds = 150;

constexpr double nearly_all_sure = 0.95;

bool has_failed(const Grown& grown) {
  constexpr float reach_by_chance = 0.33F;
  return grown.result.unrelated || grown.census.reach() < reach_by_chance;
}

bool may_be_chance(const Grown& grown) { return has_failed(grown) || !grown.census.beats_chance(); }

/// Before any growth.
bool is_known_to_need_fitted_field(const Task& task, std::span<const Edge> seeds,
                                   const ClueAnswer& by_clues) {
  if (!task.clues.given().empty() && by_clues.is_borne_out) return true;
  if (task.options.trust_clues && !by_clues.clues.empty()) return true;
  if (std::ssize(seeds) < many_seeds) return false;
  const Agreement among_seeds(task, seeds, task.knowledge.seeds);
  return among_seeds.beats_chance() && !among_seeds.has_like_degrees();
}

bool needs_fitted_field(const Task& task, std::span<const Edge> seeds, const ClueAnswer& by_clues,
                        const Grown& grown) {
  constexpr Node fewest_rows_for_default_weights = 2000;
  if (by_clues.is_borne_out && disagree(task.a.comm, by_clues.result, grown.result)) return true;
  const bool has_some_seeds = std::ssize(seeds) >= many_seeds / 3;
  // Seeds can judge the clues and types where so weak a growth cannot.
  if (has_some_seeds && may_be_chance(grown) && (!by_clues.clues.empty() || task.has_types()))
    return true;
  // It gathers all partners, which a pair without seeds need not pay for.
  const auto of_seeds = [&] { return Agreement(task, seeds, grown.result.partners); };
  if (has_failed(grown)) {
    return by_clues.is_decisive ||
           (std::ssize(seeds) >= fitted::fewest_fitted_seeds && !of_seeds().is_copy_like());
  }
  if (confident_share(task, grown.result) >= nearly_all_sure) return false;
  if (task.clues.heeds_types() &&
      (task.a.rows.total() >= fewest_rows_for_default_weights || has_some_seeds))
    return true;
  if (std::ssize(seeds) < many_seeds) return false;
  const Agreement agreement = of_seeds();
  return agreement.beats_chance() && !agreement.is_copy_like();
}

/// Growth leaves the clues out, so that its answer can say what they are worth. Only if it fails
/// do the attributes, whose scale is known, help it in a second try.
Grown grow_without_clues(const Task& task, Starts starts) {
  constexpr const char* regrown = "grown.with_attributes";
  const CheckpointReader* resumed = task.run.resumed();
  task.clues.set_worth(0);
  Grown grown = grow(task, starts);
  if (task.clues.attributes() == nullptr) return grown;
  if (may_be_chance(grown) && grown.result.converged &&
      (resumed == nullptr || !resumed->has(regrown))) {
    task.clues.attributes()->worth = 1;
    grown.prepared.reset();
    // A run of its own, which cannot take the first growth's checkpoint for one of this.
    Run second(task.a.comm,
               {.time_limit = task.run.seconds_left(), .cancelled = task.run.options().cancelled});
    grown = grow({task.machine, task.graph_a, task.graph_b, task.a, task.b, task.knowledge,
                  task.clues, task.options, second},
                 starts);
  }
  task.run.also_save([](CheckpointWriter& checkpoint) { checkpoint.put(regrown, true); }, regrown);
  return grown;
}

/// @param grown Null if there was no growth.
MatchResult fit(const Task& task, const ClueAnswer& by_clues, const Grown* grown) {
  const bool teaches = grown == nullptr || by_clues.is_borne_out || has_failed(*grown);
  if (teaches) task.clues.set_worth(1);
  task.clues.set_types(nullptr);
  return fitted::fit_field(task, by_clues.clues, teaches ? by_clues.result : MatchResult{},
                           by_clues.is_borne_out, grown);
}

/// Swaps of whole clusters are beyond the field, but `refine` takes the graphs for copies, and
/// knows little of types.
bool gains_by_refining(const Task& task, const MatchResult& fitted) {
  if (!fitted.converged || task.options.trust_clues ||
      confident_share(task, fitted) >= nearly_all_sure ||
      !agreement_within(task, fitted.partners).is_copy_like()) {
    return false;
  }
  calibrate_clues(task, fitted);
  return !task.clues.heeds_types();
}

void warn_of_contradicted_seeds(const Task& task, const MatchResult& result, bool is_copy) {
  const std::vector<Edge> seeds = gather_anchors(task.a, task.knowledge.seeds);
  if (seeds.empty()) return;
  std::vector<Node> others = sure_partners(result, confident);
  const Agreement of_seeds(task, seeds, others);
  if (of_seeds.can_tell() && !of_seeds.beats_chance()) {
    task.run.figure("contradicted_seeds", std::ssize(seeds));
    task.run.warn(
        "the graphs contradict the seeds, which conserve no more edges than random pairs do; they "
        "are kept as given");
    return;
  }
  if (!is_copy) return;  // Between two sources a true pair may well share no link.
  for (std::size_t row = 0; row < task.knowledge.seeds.size(); ++row) {
    if (task.knowledge.seeds[row] != no_node) others[row] = no_node;
  }
  const std::int64_t contradicted = of_seeds.contradicted(agreement_within(task, others).kept());
  if (contradicted == 0) return;
  task.run.figure("contradicted_seeds", contradicted);
  task.run.warn(
      fmt::format("the graphs contradict {} of the {} seeds, which conserve none of their edges; "
                  "they are kept as given",
                  contradicted, seeds.size()));
}

}  // namespace

MatchResult match_by_likelihood(const Task& task) {
  const std::vector<Edge> seeds = gather_anchors(task.a, task.knowledge.seeds, most_anchors);
  const ClueAnswer by_clues(task);
  const auto finished = [&](MatchResult result, bool is_copy) {
    warn_of_contradicted_seeds(task, result, is_copy);
    return result;
  };
  const auto refined = [&](const Grown& grown) { return finished(refine(task, grown), true); };

  std::optional<Grown> grown = load_grown(task);
  if (grown && grown->is_fitted) return refined(*grown);
  if (grown || !is_known_to_need_fitted_field(task, seeds, by_clues)) {
    const bool is_guided = std::ssize(seeds) >= many_seeds || by_clues.is_borne_out;
    grown = grow_without_clues(task, is_guided ? Starts::one : Starts::search);
    calibrate_clues(task, grown->result);
    if (!needs_fitted_field(task, seeds, by_clues, *grown)) return refined(*grown);
    grown->prepared.reset();
  }
  MatchResult result = fit(task, by_clues, grown ? &*grown : nullptr);
  if (!gains_by_refining(task, result)) return finished(std::move(result), false);
  return refined({.result = std::move(result), .is_proof = true, .is_fitted = true});
}

}  // namespace fovea::matching
