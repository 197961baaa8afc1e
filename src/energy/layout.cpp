#include "fovea/energy/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>
#include <vector>

#include "fovea/core/comm.hpp"

namespace fovea {
namespace {

constexpr std::size_t most_strides = 64;  // a periodic 27-point stencil has 62
constexpr Node variables_per_query = 1 << 18;

/// The distinct differences between the ends of an edge; over `most_strides` of them if no grid.
std::set<Node> strides_of(MPI_Comm comm, std::span<const Edge> edges) {
  std::vector<Node> mine;
  for (const Edge& edge : edges) {
    const Node stride = std::abs(edge.from - edge.to);
    if (stride != 0 && std::ranges::find(mine, stride) == mine.end()) mine.push_back(stride);
    if (mine.size() > most_strides) break;
  }
  const std::vector<Node> all = all_gather(comm, mine);
  return {all.begin(), all.end()};
}

bool ends_touch(const Point& sides, Edge edge) {
  for (const Node side : sides) {
    if (edge.from == edge.to) return true;
    const Node apart = std::abs(edge.from % side - edge.to % side);
    if (apart > 1 && apart != side - 1) return false;
    edge = {edge.from / side, edge.to / side};
  }
  return true;
}

/// Grids whose row and plane are among the strides, those of fewer dimensions first.
std::vector<Point> candidate_grids(Node variables, const std::set<Node>& strides) {
  std::vector<Node> lengths;
  for (const Node stride : strides) {
    if (stride > 1 && variables % stride == 0) lengths.push_back(stride);
  }
  std::vector<Point> grids{{variables, 1, 1}};
  for (const Node row : lengths) grids.push_back({row, variables / row, 1});
  for (const Node row : lengths) {
    for (const Node plane : lengths) {
      if (plane > row && plane % row == 0) grids.push_back({row, plane / row, variables / plane});
    }
  }
  return grids;
}

}  // namespace

Node block_for(Node neurons) {
  constexpr Node fewest_blocks = 64;
  Node block = row_block;
  while (block < attention_block && neurons >= 4 * block * fewest_blocks) block *= 4;
  return block;
}

std::optional<Point> find_grid(MPI_Comm comm, Node variables, std::span<const Edge> edges) {
  const std::set<Node> strides = strides_of(comm, edges);
  if (strides.size() > most_strides) return {};
  for (const Point& sides : candidate_grids(variables, strides)) {
    const auto fits = [&](const Edge& edge) { return ends_touch(sides, edge); };
    if (!any_rank(comm, !std::ranges::all_of(edges, fits))) return sides;
  }
  return {};
}

LargeVector<double> in_variable_order(MPI_Comm comm, const Layout& layout, const Partition& neurons,
                                      std::span<const double> values) {
  const Partition variables = Partition::even(comm, neurons.total());
  LargeVector<double> ordered;
  ordered.reserve(variables.owned());
  const std::int64_t longest = all_max(comm, variables.owned());
  for (std::int64_t start = 0; start < longest; start += variables_per_query) {
    const auto end = std::min<std::int64_t>(variables.owned(), start + variables_per_query);
    std::vector<Node> wanted;
    for (auto k = static_cast<Node>(start); k < end; ++k) {
      wanted.push_back(layout.neuron_of(variables.first() + k));
    }
    const auto answers = ask<Node>(
        comm, wanted, [&](Node id) { return neurons.owner(id); },
        [&](Node id) { return values[id - neurons.first()]; });
    ordered.insert(ordered.end(), answers.begin(), answers.end());
  }
  return ordered;
}

}  // namespace fovea
