#include "matching/growth/census.hpp"

#include <algorithm>
#include <cmath>

namespace fovea::matching {
namespace {

constexpr Node census_rows = 8192;
constexpr Node most_counted_links = 256;  // of one node, lest a hub decide the result
constexpr float per_nat = 16;

enum Count {
  a_ends,
  a_sure_ends,
  b_ends,
  b_sure_ends,
  a_known,
  b_known,
  conserved,
  sure_rows,
  surprise,
  counts
};

/// Calls `visit` with the ids in `share` that belong to the sample. Ids are in a random order.
template <class Visit>
void sample_ids(const Partition& share, Visit visit) {
  const Node stride = share.total() / census_rows + 1;
  const std::int64_t end = share.first() + share.owned();
  for (auto id = (std::int64_t{share.first()} + stride - 1) / stride * stride; id < end;
       id += stride) {
    visit(static_cast<Node>(id));
  }
}

}  // namespace

Census take_census(const GrowthNetwork& network) {
  const GraphSide& a = network.terrain().a;
  const ColumnGraph& b = network.terrain().b();
  const auto beliefs = network.beliefs();
  const auto is_held = [&](Node column) { return network.held()[column] >= sure_belief; };
  std::array<std::int64_t, counts> sums{};
  sample_ids(a.links.rows, [&](Node node) {
    const Node row = node - a.links.rows.first();
    const Node weight = std::min(a.links.degree(row), most_counted_links);
    sums[a_ends] += weight;
    if (beliefs[row].chance < sure_belief) return;
    sums[a_sure_ends] += weight;
    ++sums[sure_rows];
    const auto images = b[beliefs[row].column];
    sums[b_known] += std::ranges::count_if(images, is_held);
    for (const Node neighbour : a.matrix.columns_of(row)) {
      if (beliefs[neighbour].chance < sure_belief) continue;
      ++sums[a_known];
      if (!std::ranges::binary_search(images, beliefs[neighbour].column)) continue;
      ++sums[conserved];
      const double by_chance = static_cast<double>(images.size()) *
                               b.degree(beliefs[neighbour].column) /
                               static_cast<double>(b.degrees.ends());
      sums[surprise] -= std::lround(per_nat * std::log(std::min(1.0, by_chance)));
    }
  });
  sample_ids(Partition::even(a.links.comm, b.size()), [&](Node column) {
    const Node weight = std::min(b.degree(column), most_counted_links);
    sums[b_ends] += weight;
    sums[b_sure_ends] += is_held(column) ? weight : 0;
  });
  all_reduce(a.links.comm, std::span(sums), MPI_SUM);
  const auto share = [&](Count part, Count whole) {
    return static_cast<float>(sums[part]) / static_cast<float>(sums[whole] + 1);
  };
  return {share(a_sure_ends, a_ends), share(b_sure_ends, b_ends), share(conserved, a_known),
          share(conserved, b_known),
          share(surprise, sure_rows) / per_nat / 2 / std::log(static_cast<float>(b.size() + 1))};
}

}  // namespace fovea::matching
