#include "matching/evidence/clue.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::matching::fitted {

Hits best_hits(std::span<const Scored> scored) {
  Hits hits{};
  std::ranges::partial_sort_copy(scored, hits, [](const Scored& x, const Scored& y) {
    return std::pair(-x.score, x.column) < std::pair(-y.score, y.column);
  });
  for (Scored& hit : hits) hit = hit.score > 0 ? hit : Scored{};
  return hits;
}

void SimilarityClue::set_hits(const Machine& machine, std::span<const Hits> owned, Node columns) {
  hits_.emplace(machine, owned);
  log_columns_ = std::log(static_cast<float>(columns));
  column_best_.resize(columns);
  for (const Hits& hits : owned) {
    for (const auto& [column, score] : hits) {
      if (column != no_node) column_best_[column] = std::max(column_best_[column], score);
    }
  }
  all_reduce(machine.comm, std::span(column_best_), MPI_MAX);

  // In an exponential tail, the gap below the k-th largest value has the mean scale / k.
  double gaps = 0;
  double scales = 0;
  double tops = 0;
  double rows = 0;
  std::vector<float> floors;
  for (const Hits& hits : hits_->values()) {
    if (hits.front().column == no_node) continue;
    ++rows;
    tops += hits.front().score;
    for (int k = 2; k < hits_per_row && hits[k].column != no_node; ++k) {
      gaps += hits[k - 1].score - hits[k].score;
      scales += 1.0 / k;
    }
    if (hits.back().column != no_node) floors.push_back(hits.back().score);
  }
  // Without runners-up that differ, a typical best hit gets this many scales.
  constexpr double lone_hit_scales = 20;
  scale_ = static_cast<float>(gaps > 0   ? gaps / scales
                              : rows > 0 ? tops / rows / lone_hit_scales
                                         : 1);
  if (2 * static_cast<double>(floors.size()) > rows) {
    std::ranges::nth_element(floors, floors.begin() + std::ssize(floors) / 2);
    typical_floor_ = floors[floors.size() / 2];
  }
}

float SimilarityClue::nats_at(Node row, float similarity, Tail tail) const {
  constexpr float boldest_lead = 20;
  constexpr float log_hundred = 4.6F;
  if (similarity == 0) return 0;
  const Scored& last = (*hits_)[row].back();
  const float floor = last.column == no_node ? typical_floor_ : last.score;
  const float lead = (std::abs(similarity) - floor) / scale_ - log_hundred;
  const float log_odds =
      lead > 0 && tail == Tail::heavy ? std::log1p(lead) : std::min(lead, boldest_lead);
  return std::copysign(std::log1p(std::exp(log_odds + log_columns_)), similarity);
}

float SimilarityClue::nats(Node row, Node column, Tail tail) const {
  float similarity = 0;
  similarities(row, std::span(&column, 1), &similarity);
  return nats_at(row, similarity, tail);
}

Node SimilarityClue::reciprocal_hit(Node row) const {
  const auto [column, score] = (*hits_)[row].front();
  return column != no_node && score >= column_best_[column] ? column : no_node;
}

void SimilarityClue::propose(Node row, std::vector<Node>& columns) {
  for (const Scored& hit : (*hits_)[row]) {
    if (hit.column != no_node) columns.push_back(hit.column);
  }
}

void SimilarityClue::describe(Node row, std::span<const Node> columns, Features out) {
  similarities(row, columns, &out(0, 1));
  const float best = (*hits_)[row].front().score;
  for (int k = 0; k < std::ssize(columns); ++k) {
    const float similarity = out(k, 1);
    const auto share_of = [&](float most) {
      return similarity / std::max({most, std::abs(similarity), 1e-9F});
    };
    out(k, 0) = nats_at(row, similarity, Tail::heavy);
    out(k, 2) = share_of(best);
    out(k, 3) = share_of(column_best_[columns[k]]);
    out(k, 4) = similarity > 0 && similarity >= best ? 1 : 0;
  }
}

}  // namespace fovea::matching::fitted
