#include "matching/model/agreement.hpp"

#include <algorithm>
#include <cmath>

#include "matching/events.hpp"
#include "matching/graph/sorted.hpp"

namespace fovea::matching {

std::vector<Node> sure_partners(const MatchResult& result, float least_confidence) {
  std::vector<Node> partners = result.partners;
  for (std::size_t row = 0; row < partners.size(); ++row) {
    if (result.confidence[row] < least_confidence) partners[row] = no_node;
  }
  return partners;
}

std::vector<Edge> gather_anchors(const Links& a, std::span<const Node> partners,
                                 std::int64_t most) {
  const std::int64_t mine = std::ssize(partners) - std::ranges::count(partners, no_node);
  const std::int64_t all = all_sum(a.comm, mine);
  std::int64_t place = sum_before(a.comm, mine);
  std::vector<Edge> anchors;
  for (Node row = 0; row < std::ssize(partners); ++row) {
    if (partners[row] == no_node) continue;
    if (place++ * std::min(most, all) % all < most)
      anchors.push_back({a.rows.first() + row, partners[row]});
  }
  return all_gather(a.comm, anchors);
}

Agreement::Agreement(const Task& task, std::span<const Edge> tested, std::span<const Node> partners)
    : pairs_(tested.size()), is_weighted_(task.graph_a.weighted && task.graph_b.weighted) {
  const auto event = events().agreement.time();
  std::vector<Node> owned(partners.begin(), partners.end());
  owned.resize(task.a.rows.owned(), no_node);
  const std::vector<Node> column_of = all_gather(task.a.comm, owned);
  std::vector<bool> is_taken(task.b.rows.total());
  for (const Node column : column_of) {
    if (column != no_node) is_taken[column] = true;
  }

  struct Probe {
    Node pair;
    Node image;  // of a neighbour
    Node is_shuffled;
  };
  const auto column_for = [&](const Probe& probe) {
    return tested[(probe.pair + probe.is_shuffled) % tested.size()].to;
  };
  const Partition& columns = task.b.rows;
  Outbox<Probe> outbox(columns.ranks());
  for (Node pair = 0; pair < std::ssize(tested); ++pair) {
    const auto [row, column] = tested[pair];
    if (columns.owns(column)) {
      pairs_[pair].degree_b = task.b.degree(column - columns.first());
      pairs_[pair].in_b = std::ranges::count_if(task.b[column - columns.first()],
                                                [&](Node other) { return is_taken[other]; });
    }
    if (!task.a.rows.owns(row)) continue;
    pairs_[pair].degree_a = task.a.degree(row - task.a.rows.first());
    for (const Node neighbour : task.a[row - task.a.rows.first()]) {
      if (column_of[neighbour] == no_node) continue;
      ++pairs_[pair].in_a;
      for (const Node is_shuffled : {0, 1}) {
        const Probe probe{pair, column_of[neighbour], is_shuffled};
        outbox[columns.owner(column_for(probe))].push_back(probe);
      }
    }
  }
  for (const Probe& probe : exchange(task.a.comm, outbox)) {
    if (find_sorted(task.b[column_for(probe) - columns.first()], probe.image) == nullptr) continue;
    ++(probe.is_shuffled != 0 ? pairs_[probe.pair].by_chance : pairs_[probe.pair].conserved);
  }
  constexpr std::size_t numbers = sizeof(Counts) / sizeof(std::int64_t);
  all_reduce(task.a.comm,
             std::span(reinterpret_cast<std::int64_t*>(pairs_.data()), numbers * pairs_.size()),
             MPI_SUM);
  for (const Counts& one : pairs_) {
    all_ = {all_.degree_a + one.degree_a,   all_.degree_b + one.degree_b,
            all_.in_a + one.in_a,           all_.in_b + one.in_b,
            all_.conserved + one.conserved, all_.by_chance + one.by_chance};
  }
}

double Agreement::kept() const {
  return static_cast<double>(all_.conserved) /
         static_cast<double>(std::min(all_.in_a, all_.in_b) + 1);
}

double Agreement::dispersion() const {
  double squares = 0;
  double variance = 1;
  for (const auto side : {&Counts::in_a, &Counts::in_b}) {
    const double share = static_cast<double>(all_.conserved) / static_cast<double>(all_.*side + 1);
    for (const Counts& one : pairs_) {
      if (one.*side == 0) continue;
      const auto links = static_cast<double>(one.*side);
      squares += std::pow(static_cast<double>(one.conserved) - share * links, 2) / links;
      variance += share * (1 - share);
    }
  }
  return squares / variance;
}

// If each of a node's links went to one copy or the other by a coin, (d_a - r d_b)^2 would have the
// mean r (d_a + d_b), for r the ratio of the sums. Links that both keep only make it smaller.
bool Agreement::has_like_degrees() const {
  const double ratio =
      static_cast<double>(all_.degree_a + 1) / static_cast<double>(all_.degree_b + 1);
  double sum = 0;
  for (const Counts& one : pairs_) {
    const auto a = static_cast<double>(one.degree_a);
    const auto b = static_cast<double>(one.degree_b);
    sum += std::pow(a - ratio * b, 2) / (ratio * std::max(1.0, a + b));
  }
  return sum <= static_cast<double>(pairs_.size());
}

bool Agreement::is_copy_like(const Agreement& surest) const {
  constexpr double nearly_all_kept = 0.98;
  constexpr double most_dispersion = 1.5;
  if (!beats_chance() || kept() < least_kept_by_true_pairs) return false;
  return is_weighted_ || (has_like_degrees() && dispersion() <= most_dispersion) ||
         (surest.has_like_degrees() && surest.kept() >= nearly_all_kept);
}

// Each link is met from both ends, so the variance of a count is twice its mean.
bool Agreement::beats_chance() const {
  constexpr double deviations = 4;
  const auto lead = static_cast<double>(all_.conserved - all_.by_chance);
  return lead > deviations * std::sqrt(2 * static_cast<double>(all_.conserved + all_.by_chance));
}

bool Agreement::can_tell() const {
  constexpr std::int64_t fewest_links = 200;
  const std::int64_t links = std::min(all_.in_a, all_.in_b);
  return links >= fewest_links && 2 * all_.by_chance < links;
}

std::int64_t Agreement::contradicted(double kept_share) const {
  const double false_alarm = 0.01 / static_cast<double>(pairs_.size() + 1);
  return std::ranges::count_if(pairs_, [&](const Counts& one) {
    const auto links = static_cast<double>(std::min(one.in_a, one.in_b));
    return one.conserved == 0 && std::pow(1 - kept_share, links) < false_alarm;
  });
}

}  // namespace fovea::matching
