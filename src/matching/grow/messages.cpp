// How rows of the growth network hear of each other: through prices, beliefs and residuals.

#include <algorithm>
#include <utility>

#include "matching/events.hpp"
#include "matching/grow/network.hpp"

namespace fovea::matching {
namespace {

constexpr int faintest_output = 8;  // in bytes
constexpr int noticed_belief_change = 12;

/// The log of one plus the odds of all neurons but one.
float log_odds_of_rest(const PerNeuron<float>& inputs, int but) {
  float sum = 0;
  for (int k = 0; k < stored_neurons && inputs[k] != impossible; ++k) {
    if (k != but) sum = log_sum(sum, inputs[k]);
  }
  return sum;
}

float logistic(float log_odds) {
  return log_odds > 16 ? 1 : 1 / (1 + std::exp(-std::max(log_odds, -30.0F)));
}

}  // namespace

// Rows that are sure, or that have often been updated, take more to stir. The latter brings rows
// that flip back and forth to rest. So does a large hub, whose update is dear.
std::uint16_t GrowthNetwork::bar_of(const Row& row, Node degree, float log_odds) {
  constexpr float unsure_bar = 0.15F;  // in neighbours
  constexpr float nats_per_neighbour = 6;
  constexpr float tiring_updates = 6;
  constexpr float hub_degree = 512;
  if (row.pinned) return never;
  if (row.updates == 0) return fresh_bar;
  const float sureness = std::clamp(log_odds, 0.0F, 100.0F) / nats_per_neighbour;
  const float fatigue = static_cast<float>(row.updates) / tiring_updates;
  const float size = std::max(1.0F, static_cast<float>(degree) / hub_degree);
  const float bar = (unsure_bar + sureness * sureness) * (1 + fatigue * fatigue * fatigue) * size;
  return static_cast<std::uint16_t>(std::min<float>(bar * residual_unit, never));
}

void GrowthNetwork::mark_claims_due(Node row) {
  if (!std::exchange(rows_[row].claims_due, true)) claims_due_.push_back(row);
}

bool GrowthNetwork::has_claims_due() const {
  return any_rank(pair_.machine.comm, !claims_due_.empty());
}

double GrowthNetwork::sure_share() const {
  return 1.0 * all_sum(pair_.machine.comm, sure_rows_) / partition_.total();
}

void GrowthNetwork::prefetch_prices(std::span<const Node> rows, std::size_t at) const {
  if (at + 2 * prefetch_steps >= rows.size()) return;
  __builtin_prefetch(&rows_[rows[at + 2 * prefetch_steps]]);
  const Node row = rows[at + prefetch_steps];
  __builtin_prefetch(&beliefs_[row]);
  __builtin_prefetch(&residuals_[row]);
  for (const Node column : rows_[row].column) prices_.prefetch(std::max(column, 0));
  asm volatile("");  // GCC drops the calls to a function that only prefetches.
}

inline void GrowthNetwork::prefetch_links(std::span<const Node> rows, std::size_t at) const {
  __builtin_prefetch(&pair_.a.offsets[upcoming(rows, at, 2)]);
  __builtin_prefetch(pair_.a[upcoming(rows, at)].data());
  benefits_.prefetch(upcoming(rows, at));
  asm volatile("");
}

void GrowthNetwork::pass_messages() {
  const auto event = events().messages.time();
  std::vector<Node> moved;
  moved.swap(claims_due_);
  for (std::size_t k = 0; k < moved.size(); ++k) {
    prefetch_prices(moved, k);
    post_claims(moved[k]);
  }
  // Rows that hear a new price answer it in the next pass_messages.
  for (const Node row : prices_.clear()) {
    if (!rows_[row].pinned) mark_claims_due(row);
  }
  believers_.clear();
  std::erase_if(moved, [this](Node row) { return rows_[row].claims_due; });
  moved.insert(moved.end(), claims_due_.begin(), claims_due_.end());
  for (std::size_t k = 0; k < moved.size(); ++k) {
    prefetch_prices(moved, k);
    prefetch_links(moved, k);
    refresh_belief(moved[k]);
  }
  pair_.matrix.ghosts().route(believers_).refresh(std::span(beliefs_));

  exchange(pair_.machine.comm, changes_sent_, changes_heard_);
  for (std::size_t k = 0; k < changes_heard_.size(); ++k) {
    const Node later = upcoming(changes_heard_, k, 3).row;
    __builtin_prefetch(&residuals_[later - partition_.first()]);
    benefits_.prefetch(later - partition_.first());
    raise_residual(changes_heard_[k].row - partition_.first(), changes_heard_[k].amount);
  }
}

PerNeuron<float> GrowthNetwork::net_inputs(Node row) const {
  const Row& stored = rows_[row];
  PerNeuron<float> inputs{impossible, impossible, impossible, impossible};
  for (int k = 0; k < stored_neurons && stored.column[k] != no_node; ++k) {
    inputs[k] =
        stored.u[k] - prices_.price(stored.column[k], partition_.first() + row, stored.claim[k]);
  }
  return inputs;
}

PerNeuron<float> GrowthNetwork::outputs(Node row) const {
  const auto inputs = net_inputs(row);
  PerNeuron<float> chances{};
  for (int k = 0; k < stored_neurons && inputs[k] != impossible; ++k) {
    chances[k] = logistic(inputs[k] - log_odds_of_rest(inputs, k));
  }
  return chances;
}

void GrowthNetwork::post_claims(Node row) {
  Row& stored = rows_[row];
  stored.claims_due = false;
  const auto inputs = net_inputs(row);
  for (int k = 0; k < stored_neurons && stored.column[k] != no_node; ++k) {
    const float claim = stored.u[k] - log_odds_of_rest(inputs, k);
    if (claim < faintest_claim) {
      withdraw(row, k);
    } else if (std::abs(claim - stored.claim[k]) > noticed_change) {
      stored.claim[k] = claim;
      prices_.post({stored.column[k], partition_.first() + row, claim});
    }
  }
}

void GrowthNetwork::refresh_belief(Node row) {
  const Row& stored = rows_[row];
  const auto inputs = net_inputs(row);
  const auto best = static_cast<int>(std::ranges::max_element(inputs) - inputs.begin());
  const float log_odds = inputs[best] - log_odds_of_rest(inputs, best);
  Belief after{stored.column[best], stored.source[best], to_byte(logistic(log_odds)),
               to_byte(logistic(log_odds - static_cast<float>(stored.owed[best]) / quarter_nats))};
  if (after.chance < faintest_output) after = {};

  const Belief before = beliefs_[row];
  const int change = std::max(std::abs(after.chance - before.chance),
                              std::abs(after.chance_without_source - before.chance_without_source));
  if (after.column != before.column || change >= noticed_belief_change) {
    beliefs_[row] = after;
    sure_rows_ += static_cast<int>(after.is_sure()) - static_cast<int>(before.is_sure());
    believers_.push_back(row);
    raise_neighbours_residuals(row, before, after);
    // A row that loses its column should look for another.
    const int kept = after.column == before.column ? after.chance : 0;
    if (before.chance > kept && stored.claims_due) raise_residual(row, (before.chance - kept) / 4);
  }
  residuals_[row].bar = bar_of(stored, pair_.a.degree(row), log_odds);
  rate_residual(row);
}

void GrowthNetwork::raise_neighbours_residuals(Node row, const Belief& before,
                                               const Belief& after) {
  const auto neighbours = pair_.a[row];
  // A hub's column leaves many to choose from.
  const float ordinary = 2 * mean_degree_ / static_cast<float>(neighbours.size() + 1);
  const float weight = std::clamp(std::sqrt(ordinary), 0.1F, 1.0F) * residual_unit / byte_unit;
  const auto amount = [&](int old_chance, int new_chance) {
    const bool same = before.column == after.column;
    const int change = same ? std::abs(new_chance - old_chance) : new_chance + old_chance;
    return static_cast<std::uint32_t>(weight * static_cast<float>(change));
  };
  const std::uint32_t for_most = amount(before.chance, after.chance);
  const std::uint32_t for_source =
      amount(before.source == after.source ? before.chance_without_source : before.chance,
             after.chance_without_source);
  for (const Node neighbour : neighbours) {
    const std::uint32_t size = tag_of(neighbour) == after.source ? for_source : for_most;
    if (size > 0) changes_sent_[partition_.owner(neighbour)].push_back({neighbour, size});
  }
}

void GrowthNetwork::raise_residual(Node row, std::uint32_t amount) {
  Residual& residual = residuals_[row];
  const auto level =
      static_cast<std::uint16_t>(std::min<std::uint32_t>(residual.level + amount, never - 1));
  if (level >= residual.bar) benefits_.set(row, benefit_of(level, residual.bar));
  residual.level = level;
}

float GrowthNetwork::benefit_of(std::uint16_t level, std::uint16_t bar) const {
  const float scale = benefit_kind_ == BenefitKind::descent ? static_cast<float>(bar) : 1;
  return level >= bar ? static_cast<float>(level) / scale : 0;
}

void GrowthNetwork::rate_residual(Node row) {
  benefits_.set(row, benefit_of(residuals_[row].level, residuals_[row].bar));
}

}  // namespace fovea::matching
