#include "matching/evidence/embedding.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::matching::fitted {

Embedding::Embedding(const Machine& machine, Partition rows, int width)
    : comm_(machine.comm),
      rows_(std::move(rows)),
      width_((width + embedding_block - 1) / embedding_block * embedding_block),
      bytes_(machine, static_cast<std::size_t>(rows_.total()) * width_),
      scales_(machine, rows_.total()) {}

void Embedding::assign(const Fill& fill) {
  LargeVector<std::int8_t> bytes(static_cast<std::size_t>(rows_.owned()) * width_);
  std::vector<float> scales(rows_.owned());
  std::vector<float> entries(width_);
  for (Node row = 0; row < rows_.owned(); ++row) {
    std::ranges::fill(entries, 0);
    fill(row, entries);
    scales[row] = quantise(entries, &bytes[static_cast<std::size_t>(row) * width_]);
  }
  bytes_.assign(bytes);
  scales_.assign(scales);
}

void Embedding::assign_neighbourhood_sums(const GraphMatrix& adjacency, const Embedding& source) {
  const auto add = [&](std::span<const Node> rows, std::span<float> sum) {
    add_rows(source.vectors(), rows, 1, sum.data());
  };
  adjacency.multiply_block({width_, add}, [this](const Fill& product) { assign(product); });
}

void Embedding::centre() {
  constexpr Node sampled_rows = 2048;
  constexpr float fixed_point = 1 << 20;  // so that the sum does not depend on the ranks
  const ByteVectors x = vectors();
  const Node stride = rows_.total() / sampled_rows + 1;
  std::vector<std::int64_t> sums(width_ + 1);
  for (Node row = rows_.first(); row < rows_.first() + rows_.owned(); ++row) {
    if (row % stride != 0 || x.scales[row] == 0) continue;
    const auto scale = static_cast<int>(fixed_point * x.scales[row]);
    for (int d = 0; d < width_; ++d) sums[d] += x[row][d] * scale;
    ++sums.back();
  }
  all_reduce(comm_, std::span(sums), MPI_SUM);
  std::vector<float> minus_mean(width_);
  for (int d = 0; d < width_; ++d) {
    minus_mean[d] =
        -static_cast<float>(sums[d]) / fixed_point / static_cast<float>(sums.back() + 1);
  }
  assign([&](Node row, std::span<float> entries) {
    const Node node = rows_.first() + row;
    if (x.scales[node] == 0) return;
    std::ranges::copy(minus_mean, entries.begin());
    add_rows(x, std::span(&node, 1), 1, entries.data());
  });
}

int affordable_width(int wanted, Node nodes) {
  constexpr std::int64_t bytes_of_a_graph = 1 << 25;
  constexpr int narrowest = 64;
  const auto affordable = std::min<std::int64_t>(wanted, bytes_of_a_graph / std::max(nodes, 1));
  return std::max(std::min(wanted, narrowest), static_cast<int>(affordable));
}

}  // namespace fovea::matching::fitted
