#include "matching/refine/overlap.hpp"

#include <algorithm>

#include "fovea/core/comm.hpp"

namespace fovea::matching {
namespace {

/// What one row adds to an `Overlap`, and to the ends of A's links.
struct RowOverlap {
  float ends = 0;
  float conserved = 0;
  float by_degrees = 0;
  float by_triangles = 0;
  float by_weights = 0;
  float by_clues = 0;
};

RowOverlap overlap_at(const PreparedPair& pair, std::span<const Node> partners, Node row) {
  const Links& b = pair.b;
  const Node column = partners[row];
  RowOverlap sum{.ends = static_cast<float>(pair.a.degree(row))};
  if (column == no_node) return sum;
  for (auto link = pair.a.offsets[row]; link < pair.a.offsets[row + 1]; ++link) {
    const Node other = partners[pair.matrix.columns()[link]];
    const std::int64_t image = b.find(column, other);
    if (image < 0) continue;
    const float degrees =
        static_cast<float>(b.degree(column)) * static_cast<float>(b.degree(other));
    const float by_degrees = degrees / static_cast<float>(pair.degrees_b.ends());
    ++sum.conserved;
    sum.by_degrees += surprise(by_degrees);
    sum.by_triangles += surprise(by_degrees + pair.closure);
    if (pair.has_marks && !pair.marks_b.empty())
      sum.by_weights += std::log(pair.agreement(pair.marks_a[link], pair.marks_b[image]));
  }
  if (pair.bonus && sum.conserved > 0) sum.by_clues = pair.bonus(row, column);
  return sum;
}

}  // namespace

Overlap measure_overlap(const PreparedPair& pair, std::span<const Node> partners,
                        std::span<const Node> seeds) {
  constexpr Node sampled_rows = 8192;
  const Partition& rows = pair.a.rows;
  std::vector<Node> with_ghosts(partners.begin(), partners.end());
  with_ghosts.resize(pair.matrix.local_size());
  pair.matrix.ghosts().all().refresh(std::span(with_ghosts));
  const Node stride = rows.total() / sampled_rows + 1;
  std::vector<RowOverlap> mine;
  for (Node row = (stride - rows.first() % stride) % stride; row < rows.owned(); row += stride)
    mine.push_back(overlap_at(pair, with_ghosts, row));
  const auto sample = all_gather(pair.a.comm, mine);
  const auto sum = [&](auto part) {
    double total = 0;
    for (const RowOverlap& one : sample) total += std::invoke(part, one);
    return total;
  };

  const auto pinned = static_cast<double>(
      all_sum(pair.a.comm, std::ssize(seeds) - std::ranges::count(seeds, no_node)));
  const double per_row = rows.total() / static_cast<double>(sample.size());
  const double edges_a = static_cast<double>(pair.degrees_a.ends()) / 2;
  const double edges_b = static_cast<double>(pair.degrees_b.ends()) / 2;
  const double per_end = edges_a / std::max(1.0, sum(&RowOverlap::ends));
  const double free_rows = rows.total() - pinned;
  const double free_columns = pair.b.size() - pinned;
  const double paired = per_row * sum([](const RowOverlap& one) { return one.conserved > 0; });
  return {.nodes = static_cast<double>(std::max(rows.total(), pair.b.size())),
          .rows = free_rows,
          .columns = free_columns,
          .pairs = std::clamp(paired - pinned, 0.0, std::min(free_rows, free_columns)),
          .edges_a = edges_a,
          .edges_b = edges_b,
          .conserved = std::min(edges_b, per_end * sum(&RowOverlap::conserved)),
          .by_degrees = per_end * sum(&RowOverlap::by_degrees),
          .by_triangles = per_end * sum(&RowOverlap::by_triangles),
          .by_weights = std::max(0.0, per_end * sum(&RowOverlap::by_weights)),
          .by_clues = per_row * sum(&RowOverlap::by_clues)};
}

}  // namespace fovea::matching
