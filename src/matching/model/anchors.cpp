#include "matching/model/anchors.hpp"

#include <algorithm>

#include "matching/model/agreement.hpp"

namespace fovea::matching::fitted {
namespace {

/// One anchor in so many is held out or masked.
constexpr std::size_t anchor_parts = 3;

std::vector<Edge> sure_unseeded(const Task& task, const MatchResult& result, float least_confidence,
                                std::int64_t most) {
  std::vector<Node> partners = sure_partners(result, least_confidence);
  const auto& seeds = task.knowledge.seeds;
  for (std::size_t row = 0; row < std::min(partners.size(), seeds.size()); ++row) {
    if (seeds[row] != no_node) partners[row] = no_node;
  }
  return gather_anchors(task.a, partners, most);
}

/// Whether a quarter of the seeds have the partner that the clues give them, or are too few to
/// tell.
bool do_seeds_confirm(const Task& task, const MatchResult& by_clues) {
  std::int64_t seeds = 0;
  std::int64_t confirmed = 0;
  for (std::size_t row = 0; row < std::min(task.knowledge.seeds.size(), by_clues.partners.size());
       ++row) {
    if (task.knowledge.seeds[row] == no_node || by_clues.partners[row] == no_node) continue;
    ++seeds;
    confirmed += by_clues.partners[row] == task.knowledge.seeds[row] ? 1 : 0;
  }
  seeds = all_sum(task.a.comm, seeds);
  return 4 * all_sum(task.a.comm, confirmed) >= seeds || seeds < fewest_fitted_seeds;
}

std::vector<Edge> every(std::size_t stride, std::size_t first, std::span<const Edge> anchors) {
  std::vector<Edge> some;
  for (std::size_t k = first; k < anchors.size(); k += stride) some.push_back(anchors[k]);
  return some;
}

/// If a third of the seeds is few, each third is held out, in a fold of its own.
std::vector<Anchors::Fold> split_seeds(const std::vector<Edge>& seeds, Node rows) {
  constexpr std::size_t few_seeds = 1000;
  constexpr Node most_rows_of_folds = 100'000;
  if (std::ssize(seeds) < fewest_fitted_seeds) return {{seeds, {}}};
  const std::size_t stride = std::max(anchor_parts, seeds.size() / most_anchors);
  std::vector<Anchors::Fold> folds(
      seeds.size() < few_seeds && rows <= most_rows_of_folds ? anchor_parts : 1);
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    for (std::size_t k = 0; k < seeds.size(); ++k)
      (k % stride == fold ? folds[fold].held_out : folds[fold].pins).push_back(seeds[k]);
  }
  return folds;
}

}  // namespace

Anchors::Anchors(const Task& task, const ClueMatching* by_clues, const MatchResult* grown)
    : seeds(gather_anchors(task.a, task.knowledge.seeds)),
      folds(split_seeds(seeds, task.a.rows.total())) {
  constexpr std::size_t seeds_that_teach_all = 300;
  std::vector<Edge> of_clues;
  if (by_clues != nullptr && do_seeds_confirm(task, by_clues->result)) {
    of_clues = sure_unseeded(task, by_clues->result, sure_by_clues, anchor_parts * most_anchors);
    if (seeds.size() < seeds_that_teach_all) masked = every(anchor_parts, 0, of_clues);
    rest_on_clues = !masked.empty() && !by_clues->conserves_links;
    if (rest_on_clues && !folds.front().held_out.empty()) folds = {{{}, seeds}};
  }
  // The field would keep the mistakes of a whole growth, but makes fewer of its own.
  const std::int64_t lacking =
      pins_to_spread(task.a.rows.total()) - std::ssize(seeds) - std::ssize(of_clues);
  if (lacking <= 0 || grown == nullptr) return;
  const auto of_growth = sure_unseeded(task, *grown, confident, lacking * std::ssize(folds));
  must_ignite = !of_growth.empty() && seeds.size() < seeds_that_teach_all;
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    std::ranges::copy(every(folds.size(), fold, of_growth), std::back_inserter(folds[fold].pins));
  }
}

}  // namespace fovea::matching::fitted
