#include "matching/grow/census.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "matching/events.hpp"
#include "matching/graph/sorted.hpp"
#include "matching/grow/network.hpp"

namespace fovea::matching {
namespace {

constexpr Node census_rows = 8192;
constexpr Node most_counted_links = 256;  // of one node, lest a hub decide the result
constexpr float per_nat = 16;

struct CensusSums {
  std::int64_t a_ends = 0;
  std::int64_t a_sure_ends = 0;
  std::int64_t b_ends = 0;
  std::int64_t b_sure_ends = 0;
  std::int64_t a_known = 0;
  std::int64_t b_known = 0;
  std::int64_t conserved = 0;
  std::int64_t sure_rows = 0;
  std::int64_t surprise = 0;
};

/// A leaf counts for nothing, since it often cannot be told from its siblings.
Node weight_of(Node degree) { return std::clamp(degree - 1, 0, most_counted_links); }

CensusSums count_reach(const GrowthNetwork& network) {
  const Links& a = network.pair().a;
  const Links& b = network.pair().b;
  const auto beliefs = network.beliefs();
  const auto held = network.held();
  CensusSums sums;
  for (Node row = 0; row < a.rows.owned(); ++row) {
    const Node weight = weight_of(a.degree(row));
    sums.a_ends += weight;
    sums.a_sure_ends += weight * static_cast<int>(beliefs[row].is_sure());
  }
  const auto columns = Partition::even(a.comm, b.size());
  for (Node column = columns.first(); column < columns.first() + columns.owned(); ++column) {
    const Node weight = weight_of(b.degree(column));
    sums.b_ends += weight;
    sums.b_sure_ends += weight * static_cast<int>(held[column] >= sure_belief);
  }
  return sums;
}

void count_fit(const GrowthNetwork& network, Node row, CensusSums& sums) {
  const Links& b = network.pair().b;
  const auto beliefs = network.beliefs();
  if (!beliefs[row].is_sure()) return;
  const auto images = b[beliefs[row].column];
  ++sums.sure_rows;
  sums.b_known += std::ranges::count_if(
      images, [&](Node column) { return network.held()[column] >= sure_belief; });
  for (const Node neighbour : network.pair().matrix.columns_of(row)) {
    const Belief belief = beliefs[neighbour];
    if (!belief.is_sure()) continue;
    ++sums.a_known;
    if (!std::ranges::binary_search(images, belief.column)) continue;
    ++sums.conserved;
    const double by_chance = static_cast<double>(images.size()) * b.degree(belief.column) /
                             static_cast<double>(network.pair().degrees_b.ends());
    sums.surprise -= std::lround(per_nat * std::log(std::min(1.0, by_chance)));
  }
}

}  // namespace

Census take_census(const GrowthNetwork& network) {
  const auto event = events().census.time();
  const Links& a = network.pair().a;
  CensusSums sums = count_reach(network);
  const Node stride = a.rows.total() / census_rows + 1;
  for (std::int64_t row = (stride - a.rows.first() % stride) % stride; row < a.rows.owned();
       row += stride) {
    count_fit(network, static_cast<Node>(row), sums);
  }
  auto counts = std::bit_cast<std::array<std::int64_t, sizeof sums / sizeof(std::int64_t)>>(sums);
  all_reduce(a.comm, std::span(counts), MPI_SUM);
  sums = std::bit_cast<CensusSums>(counts);
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return static_cast<float>(part) / static_cast<float>(std::max<std::int64_t>(1, whole));
  };
  const float cost_of_choice = std::log(static_cast<float>(network.pair().b.size() + 1));
  return {share(sums.a_sure_ends, sums.a_ends), share(sums.b_sure_ends, sums.b_ends),
          share(sums.conserved, sums.a_known), share(sums.conserved, sums.b_known),
          share(sums.surprise, sums.sure_rows) / (2 * per_nat * cost_of_choice)};
}

bool weights_agree(const GrowthNetwork& network) {
  const PreparedPair& pair = network.pair();
  const Links& a = pair.a;
  const Links& b = pair.b;
  if (!pair.has_marks || pair.marks_b.empty()) return !pair.has_marks && pair.marks_b.empty();
  const auto beliefs = network.beliefs();
  const Node stride = a.rows.total() / census_rows + 1;
  const MarkAgreement of_directions({}, {}, a.directed);
  std::int64_t log_odds = 0;
  for (Node row = (stride - a.rows.first() % stride) % stride; row < a.rows.owned();
       row += stride) {
    if (!beliefs[row].is_sure()) continue;
    for (auto link = a.offsets[row]; link < a.offsets[row + 1]; ++link) {
      const Node* image =
          find_sorted(b[beliefs[row].column], beliefs[pair.matrix.columns()[link]].column);
      if (image == nullptr) continue;
      const Mark x = pair.marks_a[link];
      const Mark y = pair.marks_b[image - b.neighbours.data()];
      log_odds += std::lround(per_nat * std::log(pair.agreement(x, y) / of_directions(x, y)));
    }
  }
  // Between unrelated weights, the mean is about -0.3 nats.
  return all_sum(a.comm, log_odds) > 0;
}

}  // namespace fovea::matching
