#include "matching/grow/network.hpp"

#include <algorithm>
#include <limits>
#include <utility>

namespace fovea::matching {
namespace {

constexpr int undamped_updates = 8;
}  // namespace

GrowthNetwork::GrowthNetwork(const PreparedPair& pair, BenefitKind benefit)
    : pair_(pair),
      partition_(pair.a.rows),
      benefit_kind_(benefit),
      mean_degree_(pair.degrees_a.mean()),
      rows_(partition_.owned()),
      beliefs_(pair.matrix.local_size()),
      residuals_(partition_.owned(), {0, fresh_bar}),
      benefits_(partition_),
      prices_(pair.machine, partition_, pair.b.size()),
      stepper_(pair.machine.comm),
      changes_sent_(partition_.ranks()) {
  set_losses(pair.expected_losses);
}

void GrowthNetwork::set_losses(const Losses& losses) {
  losses_ = losses;
  kernel_.emplace(pair_, losses_, prices_, rows_, beliefs_, hints_);
}

void GrowthNetwork::add_hints(std::span<const Hint> hints) {
  const auto added = hints_.insert(hints_.end(), hints.begin(), hints.end());
  std::ranges::inplace_merge(hints_, added, {}, &Hint::row);
  for (const Hint& hint : hints) {
    rows_[hint.row].hinted = true;
    wake(hint.row);
  }
  set_losses(losses_);
}

void GrowthNetwork::doubt_hints() {
  // A hub among leaves has nothing but its profile to go on.
  constexpr Node least_hub_degree = 1024;
  for (Hint& hint : hints_) {
    if (pair_.a.degree(hint.row) < least_hub_degree) hint.log_odds = impossible;
  }
}

void GrowthNetwork::reset() {
  std::ranges::fill(rows_, Row{});
  std::ranges::fill(beliefs_, Belief{});
  std::ranges::fill(residuals_, Residual{0, fresh_bar});
  benefits_ = Benefits(partition_);
  sure_rows_ = 0;
  claims_due_.clear();
  hints_.clear();
  prices_.reset();
  set_losses(pair_.expected_losses);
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
  residuals_[row] = {0, never};
  benefits_.set(row, 0);
}

std::vector<char> GrowthNetwork::award(std::span<const Claim> bids) {
  auto won = prices_.award(bids);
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
  residuals_[row] = {std::max(residuals_[row].level, fresh_bar), fresh_bar};
  rate_residual(row);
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
  prices_.post({stored.column[neuron], partition_.first() + row, impossible});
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
    residuals_[row].level = static_cast<std::uint16_t>(std::min(lag / 4, 8.0F) * residual_unit);
    mark_claims_due(row);
  }
  pass_messages();
}

void GrowthNetwork::save(CheckpointWriter& checkpoint) const {
  checkpoint.put_slices("growth.rows", rows_);
  checkpoint.put_slices("growth.beliefs", std::span(beliefs_).first(rows_.size()));
  checkpoint.put_slices("growth.unrest", residuals_);
  std::vector<Hint> hints = hints_;
  for (Hint& hint : hints) hint.row += partition_.first();
  checkpoint.put_slices("growth.hints", hints);
}

void GrowthNetwork::restore(const CheckpointReader& checkpoint) {
  const Node first = partition_.first();
  checkpoint.read_slice("growth.rows", first, rows_);
  checkpoint.read_slice("growth.beliefs", first, std::span(beliefs_).first(rows_.size()));
  checkpoint.read_slice("growth.unrest", first, residuals_);
  pair_.matrix.ghosts().all().refresh(std::span(beliefs_));
  hints_ = checkpoint.get_array<Hint>("growth.hints");
  std::erase_if(hints_, [this](const Hint& hint) { return !partition_.owns(hint.row); });
  for (Hint& hint : hints_) hint.row -= first;
  set_losses(losses_);
  for (Node row = 0; row < partition_.owned(); ++row) {
    const Row& stored = rows_[row];
    rate_residual(row);
    sure_rows_ += beliefs_[row].is_sure() ? 1 : 0;
    if (stored.claims_due) claims_due_.push_back(row);
    for (int k = 0; k < stored_neurons; ++k) {
      if (stored.claim[k] != impossible)
        prices_.post({stored.column[k], first + row, stored.claim[k]});
    }
  }
  // Prices follow from the claims alone, and the rows had heard them already.
  prices_.clear();
}

}  // namespace fovea::matching
