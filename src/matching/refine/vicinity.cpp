#include "matching/refine/vicinity.hpp"

#include <algorithm>
#include <queue>

namespace fovea::matching {
namespace {

constexpr std::int64_t least_vicinity = 1 << 12;
constexpr std::int64_t columns_per_row = 8;

/// About `size` columns, ascending: the centres, and then ring after ring around them. A hub's
/// neighbours come last in a ring, since there are too many for any one of them to be likely.
std::vector<Node> columns_around(const Links& b, std::span<const Node> centres, std::size_t size) {
  using Stop = std::tuple<int, Node, Node>;  // ring, degree, column
  std::priority_queue<Stop, std::vector<Stop>, std::greater<>> waiting;
  std::vector<char> is_in(b.size());
  std::vector<Node> columns;
  const auto add = [&](Node column, int ring) {
    if (column == no_node || std::exchange(is_in[column], 1) != 0) return;
    columns.push_back(column);
    waiting.emplace(ring, b.degree(column), column);
  };
  for (const Node column : centres) add(column, 0);
  for (Node spare = 0; columns.size() < size;) {
    while (waiting.empty()) add(spare++, 0);
    const auto [ring, degree, column] = waiting.top();
    waiting.pop();
    for (const Node other : b[column]) {
      if (columns.size() < size) add(other, ring + 1);
    }
  }
  std::ranges::sort(columns);
  return columns;
}

/// The second graph's nodes `columns`, numbered in their order.
class Vicinity {
 public:
  Vicinity(const LocalProblem& whole, std::vector<Node> columns)
      : whole_(whole), columns_(std::move(columns)), place_(whole.b.size(), no_node) {
    for (Node k = 0; k < std::ssize(columns_); ++k) place_[columns_[k]] = k;
  }

  [[nodiscard]] LocalProblem problem() const {
    LocalProblem part{whole_.a, induced_graph(), inward(whole_.pinned)};
    part.has_classes = whole_.has_classes;
    for (const auto& columns : whole_.favoured) part.favoured.push_back(inward(columns));
    if (whole_.bonus) {
      part.bonus = [this](Node row, Node column) { return whole_.bonus(row, columns_[column]); };
    }
    return part;
  }

  [[nodiscard]] std::vector<Node> inward(std::vector<Node> columns) const {
    for (Node& column : columns) column = column == no_node ? no_node : place_[column];
    return columns;
  }

  [[nodiscard]] MatchResult outward(MatchResult found) const {
    const auto restore = [this](Node& column) {
      column = column == no_node ? no_node : columns_[column];
    };
    std::ranges::for_each(found.partners, restore);
    for (Rival& rival : found.rivals) std::ranges::for_each(rival.partners, restore);
    for (Alternative& one : found.alternatives) one.column = columns_[one.column];
    return found;
  }

 private:
  [[nodiscard]] Links induced_graph() const {
    const Links& b = whole_.b;
    LinkArrays arrays;
    LargeVector<Layers> layers;
    for (const Node column : columns_) {
      for (auto link = b.offsets[column]; link < b.offsets[column + 1]; ++link) {
        if (place_[b.neighbours[link]] == no_node) continue;
        arrays.neighbours.push_back(place_[b.neighbours[link]]);
        if (b.has_weights) arrays.weights.push_back(b.weights[link]);
        if (!b.layers.of_arcs.empty()) layers.push_back(b.layers.of_arcs[link]);
      }
      arrays.end_row();
      if (b.has_loops) arrays.loops.push_back(b.loops[column]);
    }
    Links part(std::move(arrays), b.directed);
    part.layers = {ConstArray(std::move(layers)), b.layers.kept};
    part.whole_size = std::max(b.whole_size, b.size());
    part.whole_links = std::max(b.whole_links, b.offsets.back());
    for (const Node column : columns_) {
      part.whole_degrees.push_back(b.whole_degree(column));
      if (!b.bonus_keys.empty()) part.bonus_keys.push_back(b.bonus_keys[column]);
    }
    return part;
  }

  const LocalProblem& whole_;
  std::vector<Node> columns_;
  std::vector<Node> place_;
};

}  // namespace

MatchResult refine_in_vicinity(const LocalProblem& problem, const Matching& start,
                               const RefineOptions& options, Run& run,
                               const Run::Save& save_context) {
  const std::int64_t size = std::max(least_vicinity, columns_per_row * problem.a.size());
  if (problem.b.size() <= 2 * size) return refine(problem, start, options, run, save_context);
  std::vector<Node> centres = start;
  centres.insert(centres.end(), problem.pinned.begin(), problem.pinned.end());
  for (const Matching& rival : options.rivals)
    centres.insert(centres.end(), rival.begin(), rival.end());
  for (const auto& columns : problem.favoured) {
    centres.insert(centres.end(), columns.begin(), columns.end());
  }
  const Vicinity vicinity(problem, columns_around(problem.b, centres, size));
  RefineOptions inner = options;
  for (Matching& rival : inner.rivals) rival = vicinity.inward(std::move(rival));
  return vicinity.outward(
      refine(vicinity.problem(), vicinity.inward(start), inner, run, save_context));
}

}  // namespace fovea::matching
