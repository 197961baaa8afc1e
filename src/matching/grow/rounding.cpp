#include "matching/grow/rounding.hpp"

#include <numeric>

#include "core/random.hpp"
#include "matching/alternatives.hpp"
#include "matching/events.hpp"

namespace fovea::matching {
namespace {

constexpr int most_bidding_passes = 12;
constexpr float least_alternative = 1e-3F;

/// A bid with its chance in place of its log odds, or none.
std::optional<Claim> bid_of(const GrowthNetwork& network, Node row, int pass) {
  constexpr double tie_jitter = 1e-3;
  const Node node = network.pair().a.rows.first() + row;
  auto chances = network.outputs(row);
  // Rows that are alike should not all bid for the same one of several columns that are.
  for (int k = 1; k < stored_neurons && chances[k] > 0; ++k) {
    chances[k] *=
        static_cast<float>(1 + tie_jitter * (2 * unit_interval(keyed_bits(node, pass, k)) - 1));
  }
  const auto best = std::ranges::max_element(chances) - chances.begin();
  if (chances[best] == 0) return {};
  return Claim{network.row(row).column[best], node, std::min(1.0F, chances[best])};
}

std::vector<Alternative> stored_alternatives(const GrowthNetwork& network, Node rows) {
  std::vector<Alternative> alternatives;
  for (Node row = 0; row < rows; ++row) {
    const auto chances = network.outputs(row);
    for (int k = 0; k < stored_neurons; ++k) {
      if (chances[k] >= least_alternative)
        alternatives.push_back({row, network.row(row).column[k], chances[k]});
    }
  }
  return alternatives;
}

}  // namespace

MatchResult round_off(GrowthNetwork& network, int top, const std::function<void()>& relax) {
  const auto event = events().rounding.time();
  const Links& a = network.pair().a;
  MatchResult result{std::vector<Node>(a.rows.owned(), no_node),
                     std::vector<float>(a.rows.owned())};
  if (top > 1) result.alternatives = stored_alternatives(network, a.rows.owned());
  // That a row lost its first choice makes its second no likelier than it was.
  std::vector<float> chance_left(a.rows.owned(), 1);
  std::vector<Node> open(a.rows.owned());
  std::iota(open.begin(), open.end(), 0);
  for (int pass = 0; pass < most_bidding_passes; ++pass) {
    std::vector<Claim> bids;
    bids.reserve(open.size());
    for (std::size_t k = 0; k < open.size(); ++k) {
      network.prefetch_prices(open, k);
      if (const auto bid = bid_of(network, open[k], pass)) bids.push_back(*bid);
    }
    const auto won = network.award(bids);
    open.clear();
    for (std::size_t k = 0; k < bids.size(); ++k) {
      const Node row = bids[k].row - a.rows.first();
      const float chance = bids[k].log_odds;
      if (won[k] != 0) {
        result.partners[row] = bids[k].column;
        result.confidence[row] = std::min(chance_left[row], chance);
      } else {
        chance_left[row] = std::min({chance_left[row], chance, 1 - chance});
        open.push_back(row);
      }
    }
    if (!any_rank(a.comm, !open.empty())) break;
    network.pass_messages();
    for (const Node row : open) network.wake(row);
    relax();
  }
  tidy_alternatives(result, top);
  return result;
}

}  // namespace fovea::matching
