#include "matching/model/clue_matching.hpp"

#include <algorithm>
#include <cmath>

#include "matching/model/neurons.hpp"

namespace fovea::matching::fitted {

MatchResult match_by_clues(const Task& task, std::span<Clue* const> clues) {
  constexpr int price_passes = 10;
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
        fields[k] += clue->share * clue->bold_nats(rows.first() + row, columns[k]);
    }
    neurons.list(row, columns, candidates);
    set_odds(fields, candidates);
    neurons.store(row, candidates);
  }
  neurons.relax_prices(price_passes);
  return neurons.round(Beliefs::per_row);
}

}  // namespace fovea::matching::fitted
