#include "matching/evidence/nearest_vectors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace fovea::matching::fitted {
namespace {

/// Spherical k-means over a sample of the columns, whose ids are in random order.
class Centroids {
 public:
  Centroids(const ByteVectors& columns, Node column_count)
      : width_(columns.width),
        cells_(static_cast<std::size_t>(std::ceil(std::sqrt(column_count)))),
        bytes_(cells_.size() * width_),
        scales_(cells_.size()),
        cosines_(cells_.size()) {
    constexpr int passes = 3;
    constexpr std::int64_t sampled_per_cell = 24;
    std::iota(cells_.begin(), cells_.end(), 0);
    for (int pass = 0; pass <= passes; ++pass) {
      const std::int64_t sampled =
          pass == 0 ? count() : std::min<std::int64_t>(column_count, sampled_per_cell * count());
      std::vector<float> sums(bytes_.size());
      for (std::int64_t k = 0; k < sampled; ++k) {
        const auto column = static_cast<Node>(k * column_count / sampled);
        const std::int64_t cell = pass == 0 ? k : nearest(columns, column);
        add_rows(columns, std::span(&column, 1), 1, &sums[cell * width_]);
      }
      for (const std::size_t cell : cells_) {
        scales_[cell] =
            quantise(std::span(sums).subspan(cell * width_, width_), &bytes_[cell * width_]);
      }
    }
  }

  [[nodiscard]] Node count() const { return static_cast<Node>(cells_.size()); }

  std::span<const float> cosines_of(const ByteVectors& x, Node node) {
    cosines(x, node, {bytes_.data(), scales_.data(), width_}, cells_, cosines_.data());
    return cosines_;
  }

  Node nearest(const ByteVectors& x, Node node) {
    const auto all = cosines_of(x, node);
    return static_cast<Node>(std::ranges::max_element(all) - all.begin());
  }

 private:
  int width_;
  std::vector<Node> cells_;
  std::vector<std::int8_t> bytes_;
  std::vector<float> scales_;
  std::vector<float> cosines_;
};

/// The columns of each cell, without those that have no vector.
std::vector<std::vector<Node>> cell_members(const Links& b, const ByteVectors& columns,
                                            Centroids& centroids) {
  std::vector<Node> mine;
  for (Node column = b.rows.first(); column < b.rows.first() + b.rows.owned(); ++column) {
    mine.push_back(columns.scales[column] == 0 ? no_node : centroids.nearest(columns, column));
  }
  std::vector<std::vector<Node>> members(centroids.count());
  Node column = 0;
  for (const Node cell : all_gather(b.comm, mine)) {
    if (cell != no_node) members[cell].push_back(column);
    ++column;
  }
  return members;
}

}  // namespace

std::vector<Hits> nearest_vectors(const ClueContext& pair, const EmbeddedPair& nodes) {
  constexpr std::int64_t all_comparisons = 1 << 26;
  constexpr std::int64_t fewest_comparisons = 256;
  const Partition& rows = pair.a.rows;
  const ByteVectors x = nodes.a.vectors();
  Centroids centroids(nodes.b.vectors(), pair.b.rows.total());
  const auto members = cell_members(pair.b, nodes.b.vectors(), centroids);
  const std::int64_t comparisons = std::max(fewest_comparisons, all_comparisons / rows.total());
  const auto probes = static_cast<std::size_t>(comparisons / centroids.count() + 1);

  // Cell by cell, so that a cell's vectors stay in the cache for all the rows that read it.
  std::vector<std::vector<Node>> readers(centroids.count());
  BestOf best;
  for (Node row = rows.first(); row < rows.first() + rows.owned(); ++row) {
    if (x.scales[row] == 0) continue;
    best.start(probes);
    Node cell = 0;
    for (const float cosine : centroids.cosines_of(x, row)) best.offer(cell++, cosine);
    for (const Scored& near : best.finish()) readers[near.column].push_back(row);
  }
  std::vector<Hits> hits(rows.owned());
  std::vector<float> cosines;
  std::vector<Scored> scored;
  for (Node cell = 0; cell < centroids.count(); ++cell) {
    // A crowd of equal vectors is one cell, however large.
    const auto columns =
        std::span(members[cell])
            .first(std::min<std::size_t>(
                members[cell].size(), std::max<std::int64_t>(comparisons, 4 * centroids.count())));
    cosines.resize(columns.size());
    for (const Node row : readers[cell]) {
      Hits& found = hits[row - rows.first()];
      nodes.compare(row, columns, cosines.data());
      scored.assign(found.begin(), found.end());
      for (std::size_t k = 0; k < columns.size(); ++k) {
        if (cosines[k] > found.back().score) scored.push_back({columns[k], cosines[k]});
      }
      if (scored.size() > found.size()) found = best_hits(scored);
    }
  }
  return hits;
}

}  // namespace fovea::matching::fitted
