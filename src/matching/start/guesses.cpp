#include "matching/start/guesses.hpp"

#include <algorithm>
#include <numeric>

#include "attention/selection.hpp"
#include "core/random.hpp"
#include "matching/events.hpp"

namespace fovea::matching {
namespace {

/// Those of the nodes in `share` that are among the `count` of highest degree on all ranks.
template <class DegreeOf>
std::vector<Node> largest(MPI_Comm comm, const Partition& share, const DegreeTable& degrees,
                          Node count, DegreeOf degree_of) {
  int bin = static_cast<int>(degrees.counts().size());
  for (std::int64_t above = 0; bin > 1 && above < count;) above += degrees.counts()[--bin];
  std::vector<std::uint64_t> keys;
  for (Node node = share.first(); node < share.first() + share.owned(); ++node) {
    if (degree_of(node) < DegreeTable::least_degree_in(bin)) continue;
    keys.push_back(priority(static_cast<float>(degree_of(node)), node));
  }
  const std::uint64_t bound = threshold_of_best(comm, keys, count);
  std::vector<Node> nodes;
  for (const std::uint64_t key : keys) {
    if (key >= bound) nodes.push_back(id_of(key));
  }
  return nodes;
}

std::vector<Hint> compare(const PreparedPair& pair, std::span<const Node> rows,
                          std::span<const Node> columns) {
  // Profiles alone never make a pair surer than this.
  constexpr float most_log_odds = 2;
  constexpr float negligible_gap = 8;
  if (columns.empty()) return {};
  const Links& b = pair.b;
  const PairOdds likelihood(pair, pair.expected_losses, {});
  std::vector<Profile> profiles;
  for (const Node column : columns) profiles.push_back(pair.profiles_b[column]);

  const auto kept = std::min<std::ptrdiff_t>(stored_neurons, std::ssize(columns));
  std::vector<Hint> hints;
  std::vector<Hint> all(columns.size());
  for (const Node row : rows) {
    if (pair.profiling.must_stop()) break;
    const Node degree = pair.a.degree(row);
    const auto links = static_cast<float>(degree);
    const ProfileProbe probe = pair.profile_model.probe(pair.profiles_a[row], degree);
    float by_degree = 0;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      if (k == 0 || b.degree(columns[k]) != b.degree(columns[k - 1])) {
        by_degree = likelihood.base(degree, links) -
                    likelihood.degree_misfit(links, static_cast<float>(b.degree(columns[k])));
      }
      const float bonus = pair.bonus ? pair.bonus(row, columns[k]) : 0;
      all[k] = {row, columns[k], by_degree + probe.evidence(profiles[k]) + bonus};
    }
    std::ranges::partial_sort(all, all.begin() + kept, std::greater{}, &Hint::log_odds);
    const float best = all.front().log_odds;
    float rest = std::exp(-most_log_odds) + odds_of(std::min(-best, 30.0F));
    for (auto other = all.begin() + kept; other != all.end(); ++other) {
      if (other->log_odds > best - negligible_gap) rest += std::exp(other->log_odds - best);
    }
    for (Hint hint : std::span(all).first(kept)) {
      hint.log_odds -= best + std::log(rest);
      hints.push_back(hint);
    }
  }
  return hints;
}

/// Columns of one degree share their part of the work.
std::vector<Node> by_degree(const Links& b, std::vector<Node> columns) {
  std::ranges::stable_sort(columns, {}, [&](Node column) { return b.degree(column); });
  return columns;
}

/// The last node that a breadth-first search reaches, from each of a few random nodes.
std::vector<Node> extremities(const Links& graph) {
  constexpr int sources = 8;
  constexpr std::size_t most = 4;
  const Node size = graph.rows.owned();
  std::vector<Node> found;
  std::vector<Node> order;
  std::vector<Node> distance;
  for (int source = 0; source < sources && found.size() < most; ++source) {
    order = {Random(keyed_bits(size, source)).below(size)};
    distance.assign(size, no_node);
    distance[order.front()] = 0;
    for (std::size_t next = 0; next < order.size(); ++next) {
      for (const Node other : graph[order[next]]) {
        if (distance[other] != no_node) continue;
        distance[other] = distance[order[next]] + 1;
        order.push_back(other);
      }
    }
    if (2 * std::ssize(order) < size) continue;
    if (distance[order.back()] < std::log2(size) + 2) break;
    if (std::ranges::find(found, order.back()) == found.end()) found.push_back(order.back());
  }
  return found;
}

}  // namespace

std::vector<Hint> guess_hubs(const PreparedPair& pair) {
  const auto event = events().guesses.time();
  constexpr Node hubs = 1000;
  MPI_Comm comm = pair.machine.comm;
  const Links& a = pair.a;
  const Links& b = pair.b;
  auto rows = largest(comm, a.rows, pair.degrees_a, hubs,
                      [&](Node node) { return a.degree(node - a.rows.first()); });
  for (Node& row : rows) row -= a.rows.first();
  const auto columns = largest(comm, Partition::even(comm, b.size()), pair.degrees_b, hubs,
                               [&](Node node) { return b.degree(node); });
  return compare(pair, rows, by_degree(b, all_gather(comm, columns)));
}

std::vector<Hint> guess_landmarks(const PreparedPair& pair) {
  const auto event = events().guesses.time();
  constexpr Node most_landmarks = 1000;
  constexpr Node least_landmarks = 200;
  constexpr Node most_pairs = 1 << 24;
  const Links& a = pair.a;
  std::vector<float> unusual(a.rows.owned());
  std::vector<Node> rows;
  for (Node row = 0; row < a.rows.owned(); ++row) {
    if (a.degree(row) == 0) continue;
    rows.push_back(row);
    // A low degree is rare too, but noise makes it.
    const bool is_hub = static_cast<float>(a.degree(row)) >= pair.degrees_a.mean();
    unusual[row] = pair.profile_model.probe(pair.profiles_a[row], a.degree(row)).best +
                   (is_hub ? pair.degrees_a.rarity(a.degree(row)) : 0);
  }
  std::vector<Node> columns(pair.b.size());
  std::iota(columns.begin(), columns.end(), 0);
  std::ranges::stable_sort(rows, std::greater{}, [&](Node row) { return unusual[row]; });
  rows.resize(std::min<std::size_t>(
      {rows.size(), most_landmarks, most_pairs / (columns.size() + 1) + least_landmarks}));
  std::ranges::sort(rows);
  return compare(pair, rows, by_degree(pair.b, std::move(columns)));
}

std::vector<Hint> guess_extremities(const Links& a, const Links& b) {
  const auto event = events().guesses.time();
  const std::vector<Node> rows = extremities(a);
  const std::vector<Node> columns = extremities(b);
  std::vector<Hint> guesses;
  // Successive guesses share no node, since noise may have moved one.
  for (std::size_t shift = 0; shift < columns.size(); ++shift) {
    for (std::size_t k = 0; k < rows.size(); ++k) {
      guesses.push_back({rows[k], columns[(k + shift) % columns.size()]});
    }
  }
  return guesses;
}

}  // namespace fovea::matching
