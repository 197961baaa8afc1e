#include "matching/growth/network.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "matching/growth/tune.hpp"

namespace fovea::matching {
namespace {

const float faintest_claim = tune("FCLAIM", -4.5F);
constexpr float noticed_claim_change = 0.1F;
const int faintest_output = tune("FBELIEF", 8);  // in bytes
const int noticed_belief_change = tune("NBELIEF", 12);
const int undamped_updates = tune("UNDAMPED", 4);
constexpr float quarter_nats = 4;

// Unrest counts in these parts of one neighbour's becoming sure.
constexpr float unrest_unit = 64;
constexpr std::uint16_t fresh_bar = 3;
constexpr std::uint16_t never = std::numeric_limits<std::uint16_t>::max();

/// Rows that are sure, or that have often been updated, take more to stir. The latter brings rows
/// that flip back and forth to rest.
std::uint16_t bar_of(const Row& row, float log_odds) {
  static const float bar0 = tune("BAR0", 0.15F), barz = tune("BARZ", 6), barf = tune("BARF", 6);
  if (row.pinned) return never;
  if (row.updates == 0) return fresh_bar;
  const float sureness = std::clamp(log_odds, 0.0F, 100.0F) / barz;
  const float fatigue = static_cast<float>(row.updates) / barf;
  const float bar = (bar0 + sureness * sureness) * (1 + fatigue * fatigue * fatigue);
  return static_cast<std::uint16_t>(std::min<float>(bar * unrest_unit, never));
}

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

GrowthNetwork::GrowthNetwork(const Terrain& terrain, BenefitKind benefit)
    : terrain_(terrain),
      partition_(terrain.a.links.rows),
      benefit_kind_(benefit),
      mean_degree_(terrain.a.degrees.mean()),
      rows_(partition_.owned()),
      beliefs_(terrain.a.matrix.local_size()),
      unrest_(partition_.owned(), {0, fresh_bar}),
      benefits_(partition_),
      market_(terrain.machine, partition_, terrain.b().size()),
      stepper_(terrain.machine.comm),
      nudges_(partition_.ranks()) {
  set_noise(terrain.expected_noise);
}

void GrowthNetwork::set_noise(const Losses& noise) {
  noise_ = noise;
  kernel_.emplace(terrain_, noise_, market_, rows_, beliefs_, hints_);
}

void GrowthNetwork::add_hints(std::span<const Hint> hints) {
  const auto added = hints_.insert(hints_.end(), hints.begin(), hints.end());
  std::ranges::inplace_merge(hints_, added, {}, &Hint::row);
  for (const Hint& hint : hints) {
    rows_[hint.row].hinted = true;
    wake(hint.row);
  }
  set_noise(noise_);
}

void GrowthNetwork::doubt_hints() {
  for (Hint& hint : hints_) hint.log_odds = impossible;
}

void GrowthNetwork::reset() {
  std::ranges::fill(rows_, Row{});
  std::ranges::fill(beliefs_, Belief{});
  std::ranges::fill(unrest_, Unrest{0, fresh_bar});
  benefits_ = Benefits(partition_);
  claims_due_.clear();
  hints_.clear();
  market_.reset();
  set_noise(terrain_.expected_noise);
}

void GrowthNetwork::plant(Node row, Node column, float log_odds) {
  if (rows_[row].pinned) return;
  for (int k = 0; k < stored_neurons; ++k) withdraw(row, k);
  rows_[row].column = {column, no_node, no_node, no_node};
  rows_[row].u[0] = log_odds;
  rows_[row].owed[0] = 0;
  rows_[row].updates = 0;
  mark_claims_due(row);
}

void GrowthNetwork::pin(Node row, Node column) {
  plant(row, column, certain);
  freeze(row);
}

void GrowthNetwork::freeze(Node row) {
  rows_[row].pinned = true;
  unrest_[row] = {0, never};
  benefits_.set(row, 0);
}

std::vector<char> GrowthNetwork::award(std::span<const Claim> bids) {
  auto won = market_.award(bids);
  for (std::size_t k = 0; k < bids.size(); ++k) {
    if (won[k] == 0) continue;
    // Its neighbours keep the belief that they had: winning a toss is no evidence.
    const Node row = bids[k].row - partition_.first();
    Row& stored = rows_[row];
    for (int neuron = 0; neuron < stored_neurons; ++neuron) {
      if (stored.column[neuron] != bids[k].column) withdraw(row, neuron);
    }
    freeze(row);
  }
  std::erase_if(claims_due_, [this](Node row) { return rows_[row].pinned; });
  return won;
}

void GrowthNetwork::wake(Node row) {
  if (rows_[row].pinned) return;
  rows_[row].updates = std::min<std::uint8_t>(rows_[row].updates, 1);
  unrest_[row] = {std::max(unrest_[row].level, fresh_bar), fresh_bar};
  rate_unrest(row);
}

void GrowthNetwork::load(const Window& window) {
  const std::span<const Node> rows = window.units;
  real_.resize(rows.size() * stored_neurons);
  field_.resize(real_.size());
  speed_.resize(rows.size());
  for (std::size_t first = 0; first < rows.size(); first += FieldKernel::batch_size) {
    const auto batch = rows.subspan(first, std::min(FieldKernel::batch_size, rows.size() - first));
    const auto lists = kernel_->shortlists(batch);
    for (std::size_t k = 0; k < batch.size(); ++k) store(batch[k], lists[k], first + k);
  }
}

void GrowthNetwork::store(Node row, const Shortlist& list, std::size_t place) {
  Row& stored = rows_[row];
  speed_[place] = stored.pinned ? 0 : stored.updates < undamped_updates ? 1 : 0.5F;
  const auto real = std::span(real_).subspan(place * stored_neurons, stored_neurons);
  const auto field = std::span(field_).subspan(place * stored_neurons, stored_neurons);
  if (stored.pinned) {
    std::ranges::copy(stored.u, real.begin());
    std::ranges::copy(stored.u, field.begin());
    return;
  }
  PerNeuron<float> claims;
  for (int k = 0; k < stored_neurons; ++k) {
    field[k] = list[k].field;
    real[k] = std::min(field[k], faintest_claim);
    claims[k] = impossible;
    for (int old = 0; old < stored_neurons && list[k].column != no_node; ++old) {
      if (stored.column[old] != list[k].column) continue;
      real[k] = stored.u[old];
      claims[k] = std::exchange(stored.claim[old], impossible);
    }
  }
  for (int k = 0; k < stored_neurons; ++k) {
    withdraw(row, k);
    stored.column[k] = list[k].column;
    stored.source[k] = list[k].source;
    stored.owed[k] = static_cast<std::uint8_t>(std::min(list[k].owed * quarter_nats, byte_unit));
  }
  stored.claim = claims;
}

void GrowthNetwork::withdraw(Node row, int neuron) {
  Row& stored = rows_[row];
  if (std::exchange(stored.claim[neuron], impossible) == impossible) return;
  market_.post({stored.column[neuron], partition_.first() + row, impossible});
}

void GrowthNetwork::advance() { stepper_.advance(*this, 1.0); }

void GrowthNetwork::rate(double /*time*/, std::span<float> out) {
  for (std::size_t k = 0; k < out.size(); ++k) {
    out[k] = speed_[k / stored_neurons] * (field_[k] - real_[k]);
  }
}

void GrowthNetwork::step(double /*time*/, double duration) {
  for (std::size_t k = 0; k < real_.size(); ++k) {
    real_[k] += static_cast<float>(duration) * speed_[k / stored_neurons] * (field_[k] - real_[k]);
  }
}

void GrowthNetwork::commit(const Window& window) {
  for (std::size_t place = 0; place < window.units.size(); ++place) {
    const Node row = window.units[place];
    Row& stored = rows_[row];
    if (stored.pinned) continue;
    // A row that has not reached its field stays restless.
    float lag = 0;
    for (int k = 0; k < stored_neurons; ++k) {
      stored.u[k] = real_[place * stored_neurons + k];
      lag = std::max(lag, std::abs(field_[place * stored_neurons + k] - stored.u[k]));
    }
    // A block or a full window holds rows at rest too, and they do not tire.
    if (benefits_[row] > 0 && stored.updates < std::numeric_limits<std::uint8_t>::max())
      ++stored.updates;
    unrest_[row].level = static_cast<std::uint16_t>(std::min(lag / 4, 8.0F) * unrest_unit);
    mark_claims_due(row);
  }
  trade();
}

void GrowthNetwork::mark_claims_due(Node row) {
  if (!std::exchange(rows_[row].claims_due, true)) claims_due_.push_back(row);
}

bool GrowthNetwork::has_claims_due() const {
  return any_rank(terrain_.machine.comm, !claims_due_.empty());
}

void GrowthNetwork::prefetch_prices(std::span<const Node> rows, std::size_t at) const {
  constexpr std::size_t ahead = 8;
  if (at + 2 * ahead >= rows.size()) return;
  __builtin_prefetch(&rows_[rows[at + 2 * ahead]]);
  const Node row = rows[at + ahead];
  __builtin_prefetch(&beliefs_[row]);
  __builtin_prefetch(&unrest_[row]);
  for (const Node column : rows_[row].column) market_.prefetch(std::max(column, 0));
}

void GrowthNetwork::trade() {
  std::vector<Node> moved;
  moved.swap(claims_due_);
  for (std::size_t k = 0; k < moved.size(); ++k) {
    prefetch_prices(moved, k);
    post_claims(moved[k]);
  }
  // Rows that hear a new price answer it in the next trade.
  for (const Node row : market_.clear()) {
    if (!rows_[row].pinned) mark_claims_due(row);
  }
  believers_.clear();
  std::erase_if(moved, [this](Node row) { return rows_[row].claims_due; });
  moved.insert(moved.end(), claims_due_.begin(), claims_due_.end());
  for (std::size_t k = 0; k < moved.size(); ++k) {
    prefetch_prices(moved, k);
    refresh_belief(moved[k]);
  }
  terrain_.a.matrix.ghosts().route(believers_).refresh(std::span(beliefs_));

  constexpr std::size_t ahead = 24;
  exchange(terrain_.machine.comm, nudges_, nudges_heard_);
  for (std::size_t k = 0; k < nudges_heard_.size(); ++k) {
    const Node later = nudges_heard_[std::min(k + ahead, nudges_heard_.size() - 1)].row;
    __builtin_prefetch(&unrest_[later - partition_.first()]);
    nudge(nudges_heard_[k].row - partition_.first(), nudges_heard_[k].amount);
  }
}

PerNeuron<float> GrowthNetwork::net_inputs(Node row) const {
  const Row& stored = rows_[row];
  PerNeuron<float> inputs{impossible, impossible, impossible, impossible};
  for (int k = 0; k < stored_neurons && stored.column[k] != no_node; ++k) {
    inputs[k] =
        stored.u[k] - market_.price(stored.column[k], partition_.first() + row, stored.claim[k]);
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
    } else if (std::abs(claim - stored.claim[k]) > noticed_claim_change) {
      stored.claim[k] = claim;
      market_.post({stored.column[k], partition_.first() + row, claim});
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
    believers_.push_back(row);
    nudge_neighbours(row, before, after);
    // A row that loses its column should look for another.
    const int kept = after.column == before.column ? after.chance : 0;
    if (before.chance > kept && stored.claims_due) nudge(row, (before.chance - kept) / 4);
  }
  unrest_[row].bar = bar_of(stored, log_odds);
  rate_unrest(row);
}

void GrowthNetwork::nudge_neighbours(Node row, const Belief& before, const Belief& after) {
  static const float hubw = tune("HUBW", 2);
  const auto neighbours = terrain_.a.links[row];
  // A hub's column leaves many to choose from.
  const float ordinary = hubw * mean_degree_ / static_cast<float>(neighbours.size() + 1);
  const float weight = std::clamp(std::sqrt(ordinary), 0.1F, 1.0F) * unrest_unit / byte_unit;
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
    if (size > 0) nudges_[partition_.owner(neighbour)].push_back({neighbour, size});
  }
}

inline void GrowthNetwork::nudge(Node row, std::uint32_t amount) {
  Unrest& unrest = unrest_[row];
  unrest.level =
      static_cast<std::uint16_t>(std::min<std::uint32_t>(unrest.level + amount, never - 1));
  if (unrest.level >= unrest.bar) rate_unrest(row);
}

inline void GrowthNetwork::rate_unrest(Node row) {
  const Unrest unrest = unrest_[row];
  const float scale = benefit_kind_ == BenefitKind::descent ? static_cast<float>(unrest.bar) : 1;
  benefits_.set(row, unrest.level >= unrest.bar ? static_cast<float>(unrest.level) / scale : 0);
}

void GrowthNetwork::save(CheckpointWriter& checkpoint) const {
  checkpoint.put_slices("growth.rows", rows_);
  checkpoint.put_slices("growth.beliefs", std::span(beliefs_).first(rows_.size()));
  checkpoint.put_slices("growth.unrest", unrest_);
  std::vector<Hint> hints = hints_;
  for (Hint& hint : hints) hint.row += partition_.first();
  checkpoint.put_slices("growth.hints", hints);
}

void GrowthNetwork::restore(const CheckpointReader& checkpoint) {
  const Node first = partition_.first();
  checkpoint.read_slice("growth.rows", first, rows_);
  checkpoint.read_slice("growth.beliefs", first, std::span(beliefs_).first(rows_.size()));
  checkpoint.read_slice("growth.unrest", first, unrest_);
  terrain_.a.matrix.ghosts().all().refresh(std::span(beliefs_));
  hints_ = checkpoint.get_array<Hint>("growth.hints");
  std::erase_if(hints_, [this](const Hint& hint) { return !partition_.owns(hint.row); });
  for (Hint& hint : hints_) hint.row -= first;
  set_noise(noise_);
  for (Node row = 0; row < partition_.owned(); ++row) {
    const Row& stored = rows_[row];
    rate_unrest(row);
    if (stored.claims_due) claims_due_.push_back(row);
    for (int k = 0; k < stored_neurons; ++k) {
      if (stored.claim[k] != impossible)
        market_.post({stored.column[k], first + row, stored.claim[k]});
    }
  }
  // Prices follow from the claims alone, and the rows had heard them already.
  market_.clear();
}

}  // namespace fovea::matching
