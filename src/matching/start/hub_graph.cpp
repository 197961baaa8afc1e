#include "matching/start/hub_graph.hpp"

#include <algorithm>
#include <numeric>

#include "matching/refine/refine.hpp"

namespace fovea::matching {
namespace {

std::vector<Node> hubs_of(const Links& graph) {
  constexpr std::size_t most_hubs = 256;
  constexpr std::int64_t times_the_mean = 4;
  std::vector<Node> hubs;
  for (Node node = 0; node < graph.size(); ++node) {
    if (std::int64_t{graph.degree(node)} * graph.size() > times_the_mean * graph.offsets.back())
      hubs.push_back(node);
  }
  std::ranges::stable_sort(hubs, std::greater{}, [&](Node node) { return graph.degree(node); });
  hubs.resize(std::min(hubs.size(), most_hubs));
  return hubs;
}

Links hub_graph(const Links& graph, std::span<const Node> hubs) {
  std::vector<Node> place(graph.size(), no_node);
  for (Node k = 0; k < std::ssize(hubs); ++k) place[hubs[k]] = k;
  const std::size_t size = hubs.size();
  std::vector<float> shared(size * size);
  std::vector<Node> around;
  for (Node node = 0; node < graph.size(); ++node) {
    around.clear();
    for (const Node other : graph[node]) {
      if (place[other] != no_node) around.push_back(place[other]);
    }
    for (const Node one : around) {
      for (const Node other : around) ++shared[one * size + other];
    }
  }
  LinkArrays arrays;
  for (std::size_t one = 0; one < size; ++one) {
    for (std::size_t other = 0; other < size; ++other) {
      const float count = shared[one * size + other];
      if (other == one || count == 0) continue;
      arrays.neighbours.push_back(static_cast<Node>(other));
      arrays.weights.push_back({count, count});
    }
    arrays.loops.push_back(shared[one * size + one]);
    arrays.end_row();
  }
  return Links(std::move(arrays));
}

/// Whether two links in three end at a hub.
bool hold_most_links(const Links& graph, std::span<const Node> hubs) {
  std::int64_t ends = 0;
  for (const Node hub : hubs) ends += graph.degree(hub);
  return std::ssize(hubs) >= fewest_rows_to_search && 3 * ends > graph.offsets.back();
}

}  // namespace

Matching pair_by_shared_neighbours(const LocalProblem& problem, const SearchOptions& options) {
  const std::vector<Node> rows = hubs_of(problem.a);
  const std::vector<Node> columns = hubs_of(problem.b);
  if (!hold_most_links(problem.a, rows) || !hold_most_links(problem.b, columns)) return {};
  const LocalProblem hubs{hub_graph(problem.a, rows), hub_graph(problem.b, columns)};
  Matching by_degree(rows.size(), no_node);
  std::iota(by_degree.begin(), by_degree.begin() + std::min(std::ssize(rows), std::ssize(columns)),
            0);
  Run alone(MPI_COMM_SELF);
  const MatchResult found = refine(hubs, by_degree, {.seed = options.seed}, alone);
  Matching pairs(problem.a.size(), no_node);
  std::size_t sure = 0;
  for (std::size_t k = 0; k < rows.size(); ++k) {
    if (found.confidence[k] < 0.9F) continue;
    pairs[rows[k]] = columns[found.partners[k]];
    ++sure;
  }
  return 2 * sure > rows.size() ? pairs : Matching{};
}

}  // namespace fovea::matching
