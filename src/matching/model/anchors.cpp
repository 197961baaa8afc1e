#include "matching/model/anchors.hpp"

#include <algorithm>

#include "matching/model/agreement.hpp"

namespace fovea::matching::fitted {
namespace {

/// One anchor in so many is held out or masked.
constexpr std::size_t anchor_parts = 3;
/// So many examples can teach all weights: five for each.
constexpr std::size_t enough_examples = 300;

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

/// Few anchors leave much to chance, so several networks then start from different ones.
std::size_t count_folds(std::size_t seeds, Node rows) {
  constexpr Node most_rows_of_folds = 100'000;
  return seeds / anchor_parts < enough_examples && rows <= most_rows_of_folds ? anchor_parts : 1;
}

/// Each fold holds out another third of the seeds, or `most_anchors` of many.
std::vector<Anchors::Fold> split_seeds(const std::vector<Edge>& seeds, Node rows) {
  if (std::ssize(seeds) < fewest_fitted_seeds) return {{seeds, {}}};
  const std::size_t stride = std::max(anchor_parts, seeds.size() / most_anchors);
  std::vector<Anchors::Fold> folds(count_folds(seeds.size(), rows));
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
  std::vector<Edge> of_clues;
  if (by_clues != nullptr && do_seeds_confirm(task, by_clues->result)) {
    of_clues = sure_unseeded(task, by_clues->result, sure_by_clues, anchor_parts * most_anchors);
    if (of_clues.size() / anchor_parts < enough_examples)
      of_clues = sure_unseeded(task, by_clues->result, 0.5F, anchor_parts * most_anchors);
    if (seeds.size() < enough_examples) masked = every(anchor_parts, 0, of_clues);
    const bool has_only_clues = seeds.empty() && !by_clues->clues.empty();
    rest_on_clues = (!masked.empty() || has_only_clues) && !by_clues->conserves_links;
    seeds_only_test = rest_on_clues;
    if (rest_on_clues && !folds.front().held_out.empty()) folds = {{{}, seeds}};
  }
  // The field would keep the mistakes of a whole growth, but makes fewer of its own.
  const std::int64_t lacking =
      pins_to_spread(task.a.rows.total()) - std::ssize(seeds) - std::ssize(of_clues);
  if (lacking <= 0 || grown == nullptr) return;
  constexpr float surest = 0.99F;
  const std::size_t networks = rest_on_clues ? 1 : count_folds(seeds.size(), task.a.rows.total());
  const auto of_growth =
      sure_unseeded(task, *grown, surest, lacking * static_cast<std::int64_t>(networks));
  if (of_growth.empty()) return;
  must_ignite = seeds.size() < enough_examples;
  seeds_only_test |= must_ignite && by_clues == nullptr;
  folds.resize(networks, Fold(folds.front()));
  for (std::size_t fold = 0; fold < folds.size(); ++fold) {
    std::ranges::copy(every(folds.size(), fold, of_growth), std::back_inserter(folds[fold].pins));
  }
}

}  // namespace fovea::matching::fitted
