#include "matching/model/clue_matching.hpp"

#include <algorithm>
#include <cmath>

#include "matching/events.hpp"
#include "matching/evidence/clue_kinds.hpp"
#include "matching/model/agreement.hpp"
#include "matching/model/neurons.hpp"

namespace fovea::matching::fitted {
namespace {

std::unique_ptr<Clue> make_start_clue(const Task& task) {
  std::vector<Prior> pairs;
  for (Node row = 0; row < std::ssize(task.knowledge.start); ++row) {
    const Node column = task.knowledge.start[row];
    if (column != no_node) pairs.push_back({task.a.rows.first() + row, column, 1});
  }
  if (!any_rank(task.a.comm, !pairs.empty())) return nullptr;
  return make_prior_clue({task.machine, task.a, task.b}, pairs);
}

MatchResult match_by_clues(const Task& task, std::span<Clue* const> clues) {
  constexpr int price_passes = 10;
  const auto event = events().clues.time();
  const Partition& rows = task.a.rows;
  const float log_columns = std::log(static_cast<float>(task.b.rows.total()));
  Neurons neurons(task.a.comm, rows, task.b.rows.total(), Beliefs::per_row, {});
  std::vector<Node> columns;
  std::vector<Neurons::Candidate> candidates;
  LargeVector<float> fields;
  for (Node row = 0; row < rows.owned(); ++row) {
    columns.clear();
    for (Clue* clue : clues) clue->propose(rows.first() + row, columns);
    std::erase_if(columns,
                  [&](Node column) { return !task.clues.allows(rows.first() + row, column); });
    std::ranges::sort(columns);
    columns.erase(std::unique(columns.begin(), columns.end()), columns.end());
    fields.assign(padded_size(columns.size()), -log_columns);
    for (std::size_t k = 0; k < columns.size(); ++k) {
      for (const Clue* clue : clues)
        fields[k] += clue->share * clue->nats(rows.first() + row, columns[k], Tail::exponential);
    }
    neurons.list(row, columns, candidates);
    set_odds(fields, candidates);
    neurons.store(row, candidates);
  }
  neurons.relax_prices(price_passes);
  return neurons.round(Beliefs::per_row);
}

}  // namespace

ClueMatching::ClueMatching(const Task& task)
    : start(make_start_clue(task)), clues(task.clues.given()) {
  if (start) clues.push_back(start.get());
  if (clues.empty()) return;
  result = match_by_clues(task, clues);
  const std::vector<Node> sure = sure_partners(result, sure_by_clues);
  const Agreement of_sure(task, sure);
  is_borne_out = of_sure.beats_chance() && of_sure.kept() >= least_kept_by_true_pairs;
  conserves_links = is_borne_out || Agreement(task, result.partners).beats_chance();
  is_decisive = conserves_links || count_pairs(task.a.comm, sure) > 0;
}

}  // namespace fovea::matching::fitted
