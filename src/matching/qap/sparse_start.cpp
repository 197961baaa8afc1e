#include "matching/qap/sparse_start.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "fovea/core/comm.hpp"
#include "fovea/core/graph_assembly.hpp"
#include "fovea/matching/match.hpp"

namespace fovea::qap {
namespace {

constexpr std::int64_t most_sparse_share = 8;  // one pair in as many, at most
constexpr std::size_t most_edge_ratio = 2;     // between the two graphs
constexpr double share_of_time = 0.25;

/// The entries of M + M' below the diagonal, row by row.
std::vector<std::int64_t> pair_sums(std::span<const std::int64_t> matrix, std::size_t size) {
  std::vector<std::int64_t> sums;
  sums.reserve(size * (size - 1) / 2);
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j < i; ++j) sums.push_back(matrix[i * size + j] + matrix[j * size + i]);
  }
  return sums;
}

template <class IsEdge>
EdgeList pairs_where(std::span<const std::int64_t> sums, Node size, IsEdge is_edge) {
  EdgeList list;
  auto sum = sums.begin();
  for (Node i = 0; i < size; ++i) {
    for (Node j = 0; j < i; ++j) {
      if (is_edge(*sum++)) list.edges.push_back({i, j});
    }
  }
  return list;
}

/// The pairs above the least value of `sparse`, and about as many of the least pairs of `other`.
struct SparseGraphs {
  EdgeList heavy;
  EdgeList light;

  SparseGraphs(std::span<const std::int64_t> sparse, std::span<const std::int64_t> other,
               Node size) {
    const std::int64_t floor = std::ranges::min(sparse);
    const auto count = std::ssize(sparse) - std::ranges::count(sparse, floor);
    if (count < size / 2 || most_sparse_share * count > std::ssize(sparse)) return;
    std::vector<std::int64_t> ranked(other.begin(), other.end());
    std::ranges::nth_element(ranked, ranked.begin() + count - 1);
    heavy = pairs_where(sparse, size, [&](std::int64_t sum) { return sum > floor; });
    light = pairs_where(other, size, [&](std::int64_t sum) { return sum <= ranked[count - 1]; });
  }

  [[nodiscard]] bool are_alike() const {
    return !heavy.edges.empty() && light.edges.size() <= most_edge_ratio * heavy.edges.size();
  }
};

std::vector<int> matched_locations(EdgeList facilities, EdgeList locations, Node size,
                                   std::uint64_t seed, Run& run) {
  const auto graph_of = [&](EdgeList& list) {
    return assemble_graph(run.comm(), size,
                          rank_of(run.comm()) == 0 ? std::move(list) : EdgeList{});
  };
  const auto timer = run.phase("match");
  Run part(run.comm(), {.time_limit = share_of_time * std::max(0.0, run.seconds_left()),
                        .on_message = [](Severity /*severity*/, std::string_view /*line*/) {},
                        .cancelled = run.options().cancelled});
  const matching::MatchOptions options{.objective = matching::Objective::overlap, .seed = seed};
  std::vector<int> location = all_gather(
      run.comm(), match(graph_of(facilities), graph_of(locations), {}, options, part).partners);
  std::vector<bool> is_taken(size);
  for (const int place : location) {
    if (place != no_node) is_taken[place] = true;
  }
  auto vacant = is_taken.begin();
  for (int& place : location) {
    if (place != no_node) continue;
    vacant = std::find(vacant, is_taken.end(), false);
    place = static_cast<int>(vacant++ - is_taken.begin());
  }
  return location;
}

}  // namespace

std::vector<int> sparse_start(const QapInstance& instance, std::uint64_t seed, Run& run) {
  const Node size = instance.size;
  if (size < 2) return {};
  const std::vector<std::int64_t> flows = pair_sums(instance.flow, size);
  const std::vector<std::int64_t> distances = pair_sums(instance.distance, size);
  if (SparseGraphs graphs(flows, distances, size); graphs.are_alike()) {
    return matched_locations(std::move(graphs.heavy), std::move(graphs.light), size, seed, run);
  }
  if (SparseGraphs graphs(distances, flows, size); graphs.are_alike()) {
    return matched_locations(std::move(graphs.light), std::move(graphs.heavy), size, seed, run);
  }
  return {};
}

}  // namespace fovea::qap
