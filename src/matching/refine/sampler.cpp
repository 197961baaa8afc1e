#include "matching/refine/sampler.hpp"

#include <bit>
#include <cmath>
#include <numbers>

namespace fovea::matching::refining {
namespace {

constexpr std::uint32_t quiet_interval = 8;   // sweeps between visits to a row that has not moved
constexpr std::uint32_t sure_interval = 128;  // the same, for one that earlier chains never moved
constexpr int firm_arcs = 3;                  // conserved arcs that hold a row in place
constexpr int far_offer_interval = 10;        // one offer in so many ignores the neighbours
constexpr int choosy_arcs = 10;
constexpr double most_sacrifice = 4;   // in typical edges
constexpr double cascade_share = 0.4;  // of the work on swaps
constexpr int fewest_offers = 2;
constexpr int most_offers = 12;
constexpr double largest_correction = 2;  // of the log odds, for a proposal's bias
constexpr int rows_between_checks = 1024;
constexpr std::size_t offers_per_batch = 48;
constexpr std::int64_t work_per_offer = 20;

/// The log of a uniform number, to within 0.03, read off the bits of a float.
double rough_log_uniform(Random& random) {
  constexpr double bits_of_one = (127 + 32 - 0.043) * 0x1p23;
  const auto bits = std::bit_cast<std::uint32_t>(
      static_cast<float>(static_cast<std::int64_t>(random() >> 32) + 1));
  return std::min(0.0, (bits - bits_of_one) * (std::numbers::ln2 / 0x1p23));
}

}  // namespace

Sampler::Sampler(Pairing& pairing, const Symmetry& symmetry, std::function<bool()> interrupted)
    : pairing_(&pairing),
      model_(&pairing.model()),
      symmetry_(&symmetry),
      favoured_(&model_->problem->favoured),
      interrupted_(std::move(interrupted)),
      cascade_(pairing),
      restless_(model_->a.size()) {}

void Sampler::begin(std::span<const Node> rows, std::span<const Node> columns, std::uint64_t key) {
  rows_ = rows;
  columns_ = columns;
  random_ = Random(key);
  sweeps_ = 0;
  cascade_credit_ = 0;
  quiet_interval_ = quiet_interval;
  for (const Node row : rows) {
    const Node column = pairing_->column_of(row);
    const int held = pairing_->holding(row).arcs;
    const bool firm =
        held >= firm_arcs && 2 * held > std::min(model_->a.degree(row), model_->b.degree(column));
    restless_[row] = firm ? 0 : 1;
  }
}

void Sampler::attend_to(const std::vector<char>& doubtful) {
  quiet_interval_ = sure_interval;
  for (const Node row : rows_) restless_[row] = doubtful[row];
}

void Sampler::sweep() {
  if (sweeps_ % quiet_interval == 0) {
    vacant_.clear();
    for (const Node column : columns_) {
      if (pairing_->row_of(column) == no_node) vacant_.push_back(column);
    }
  }
  for (std::size_t k = 0; k < rows_.size(); ++k) {
    if (k % rows_between_checks == rows_between_checks - 1 && interrupted_()) break;
    const Node row = rows_[k];
    if (restless_[row] == 0 && ((k + sweeps_) & (quiet_interval_ - 1)) != 0) continue;
    pairing_->drop_if_idle(row);
    for (int left = offers(row); left > 0; --left) offers_.push_back({row, no_node});
    if (offers_.size() >= offers_per_batch) try_offers();
  }
  try_offers();
  pairing_->charge(std::ssize(rows_));
  ++sweeps_;
}

void Sampler::anneal(const Cooling& cooling) {
  const std::int64_t start = pairing_->work();
  balanced_ = cooling.balanced;
  overdispersion_ = cooling.overdispersion / model_->edge;
  for (int done = 0; !interrupted_(); ++done) {
    const double spent =
        static_cast<double>(pairing_->work() - start) / static_cast<double>(cooling.work + 1);
    const double progress = std::max(spent, static_cast<double>(done) / cooling.sweeps);
    if (progress >= 1) return;
    temperature_ = model_->edge / std::lerp(1 / cooling.hot, 1 / cooling.cold, progress * progress);
    sweep();
  }
}

int Sampler::offers(Node row) const {
  return std::clamp(model_->a.degree(row) / 2, fewest_offers, most_offers);
}

/// A row is offered a neighbour of a neighbour's partner. Each step is taken for the whole batch,
/// so that the cache misses of different offers overlap.
void Sampler::suggest_columns() {
  const Side& a = model_->a;
  const Side& b = model_->b;
  for (auto& [row, anchor] : offers_) {
    const std::span<const Arc> arcs = a[row];
    if (!arcs.empty()) anchor = pairing_->column_of(node_of(arcs[random_.below(arcs.size())].key));
  }
  for (auto& [row, column] : offers_) {
    if (column == no_node) continue;
    const std::span<const Arc> arcs = b[column];
    column = arcs.empty() ? no_node : node_of(arcs[random_.below(arcs.size())].key);
  }
  for (std::size_t k = random_.below(far_offer_interval); k < offers_.size();
       k += far_offer_interval) {
    offers_[k].column = no_node;
  }
  for (auto& [row, column] : offers_) {
    if (column == no_node) column = suggest_from_afar(row);
    if (column != no_node) pairing_->prefetch(column);
  }
}

void Sampler::try_offers() {
  const std::int64_t before = pairing_->work();
  const std::int64_t credit = cascade_credit_;
  suggest_columns();
  for (const auto& [row, column] : offers_) {
    if (column != no_node && column != pairing_->column_of(row) && model_->b.pinned[column] == 0) {
      attempt(row, column);
    }
  }
  pairing_->charge((work_per_offer + 2 * model_->pair_work()) * std::ssize(offers_));
  offers_.clear();
  // Cascades get a fixed share of the work, whatever they cost on this graph.
  const std::int64_t on_swaps = pairing_->work() - before - (credit - cascade_credit_);
  const auto earned = static_cast<std::int64_t>(static_cast<double>(on_swaps) * cascade_share);
  cascade_credit_ = std::min(cascade_credit_ + earned, 4 * earned);
}

Node Sampler::suggest_from_afar(Node row) {
  const auto any_of = [&](const auto& items) { return items[random_.below(items.size())]; };
  if (!favoured_->empty() && !(*favoured_)[row].empty() && random_.below(4) != 0) {
    return any_of((*favoured_)[row]);
  }
  if (!vacant_.empty() && random_.below(2) == 0) return any_of(vacant_);
  return columns_.empty() ? no_node : any_of(columns_);
}

bool Sampler::interchangeable(Node row, Node column) const {
  const Node own = pairing_->column_of(row);
  const Node rival = pairing_->row_of(column);
  return (rival != no_node && symmetry_->rows.leader[row] == symmetry_->rows.leader[rival]) ||
         (own != no_node && symmetry_->columns.leader[own] == symmetry_->columns.leader[column]);
}

void Sampler::attempt(Node row, Node column) {
  // Of the two rows in a good swap, one loses little. It is enough that this one accepts the offer.
  if (pairing_->holding(row).arcs > choosy_arcs &&
      !pairing_->tempts(row, column, static_cast<FixedScore>(most_sacrifice * model_->edge))) {
    return;
  }
  const auto held = static_cast<double>(std::max<FixedScore>(0, pairing_->holding(row).score));
  const double temperature =
      overdispersion_ == 0 ? temperature_ : temperature_ * std::sqrt(1 + overdispersion_ * held);
  const auto needed = static_cast<FixedScore>(temperature * rough_log_uniform(random_));
  const FixedScore slack =
      balanced_ ? static_cast<FixedScore>(largest_correction * temperature_) : 0;
  const FixedScore gain = pairing_->gain(row, column, needed - slack);
  const Node rival = pairing_->row_of(column);
  if (gain >= needed - slack) {
    // Votes are pooled over orbits, so a move within one would only cost time.
    if (gain == 0 && interchangeable(row, column)) return;
    if (balanced_) {
      swap_if_balanced(row, column, gain - needed);
    } else {
      pairing_->place(row, column);
      if (rival != no_node) pairing_->drop_if_idle(rival);
    }
  } else if (cascade_credit_ > 0 && cascade_.choose_limits(row, column, random_) &&
             !interchangeable(row, column)) {
    const std::int64_t before = pairing_->work();
    cascade_.attempt(row, column, needed, random_);
    cascade_credit_ -= pairing_->work() - before;
  }
  if (pairing_->column_of(row) != column) return;
  restless_[row] = 1;
  if (rival != no_node) restless_[rival] = 1;
}

/// How often a visit to `row` offers it its present partner.
double Sampler::readiness(Node row) const {
  if (row == no_node) return 0;
  const double reach = static_cast<double>(pairing_->holding(row).reach) / Pairing::full_reach;
  return reach * offers(row) / std::max(1, model_->a.degree(row));
}

/// Hastings' rule, with the correction bounded so that a move out of a bad state is never barred.
void Sampler::swap_if_balanced(Node row, Node column, FixedScore surplus) {
  const Node rival = pairing_->row_of(column);
  const double from_afar = 1.0 / (far_offer_interval * static_cast<double>(columns_.size()));
  const double backward = readiness(row) + readiness(rival) + from_afar;
  pairing_->begin_trial();
  pairing_->place(row, column);
  if (rival != no_node) pairing_->drop_if_idle(rival);
  const double forward = readiness(row) + readiness(rival) + from_afar;
  const double correction =
      std::clamp(std::log(backward / forward), -largest_correction, largest_correction);
  if (static_cast<double>(surplus) + temperature_ * correction >= 0) {
    pairing_->keep_trial();
  } else {
    pairing_->cancel_trial();
  }
}

}  // namespace fovea::matching::refining
