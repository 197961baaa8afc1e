#include "matching/model/neurons.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "matching/alternatives.hpp"
#include "matching/events.hpp"

namespace fovea::matching::fitted {

Neurons::Neurons(MPI_Comm comm, Partition rows, Node columns, int places,
                 std::span<const Edge> pins)
    : comm_(comm),
      rows_(std::move(rows)),
      places_(places),
      heads_(rows_.owned()),
      neurons_(first_place(rows_.owned())),
      outputs_(neurons_.size()),
      claims_(columns),
      pinned_columns_(columns) {
  for (const auto [node, column] : pins) {
    pinned_columns_[column] = 1;
    if (!rows_.owns(node)) continue;
    const Node row = node - rows_.first();
    heads_[row] = {.count = 1, .is_pinned = 1};
    (*this)[row].front() = {.column = column, .chance = 1};
    outputs_[first_place(row)] = 1;
  }
}

float Neurons::free_columns() const {
  double sum = 1;
  for (Node column = 0; column < std::ssize(claims_); ++column)
    sum += pinned_columns_[column] != 0 ? 0 : discount(column);
  return static_cast<float>(sum);
}

void Neurons::list(Node row, std::span<const Node> columns,
                   std::vector<Candidate>& candidates) const {
  candidates.clear();
  std::size_t place = first_place(row);
  for (const Neuron& one : (*this)[row]) candidates.push_back({one, outputs_[place++]});
  for (const Node column : columns.subspan(candidates.size())) {
    candidates.push_back({{.column = column, .discount = discount(column)}});
  }
}

void Neurons::store(Node row, std::span<Candidate> candidates) {
  constexpr float negligible_chance = 1e-4F;
  float sum = 1;
  float most_odds = 0;
  for (const Candidate& one : candidates) {
    sum += one.odds * one.discount;
    most_odds = std::max(most_odds, one.odds);
  }
  // A neuron that is priced out now may win later, as when two rows have swapped columns.
  for (Candidate& one : candidates) {
    one.chance = one.odds * std::sqrt(one.discount) / sum + one.output / 4;
  }
  auto end = std::partition(candidates.begin(), candidates.end(),
                            [](const Candidate& one) { return one.chance > negligible_chance; });
  if (end - candidates.begin() > places_) {
    std::ranges::nth_element(candidates.begin(), candidates.begin() + places_, end, std::greater{},
                             &Candidate::chance);
    end = candidates.begin() + places_;
  }
  Head& head = heads_[row];
  head.count = static_cast<std::int16_t>(end - candidates.begin());
  std::copy(candidates.begin(), end, (*this)[row].begin());
  const auto outputs = std::span(outputs_).subspan(first_place(row), places_);
  std::ranges::fill(outputs, 0);
  std::ranges::transform(candidates.begin(), end, outputs.begin(), &Candidate::output);
  head.rest = 1 + most_odds / largest_claim;
  for (; end != candidates.end(); ++end) head.rest += end->odds * end->discount;
}

void Neurons::suggest(Node row, Marginal belief) {
  if (belief.column == no_node || is_pinned(row) || pinned_columns_[belief.column] != 0) return;
  const auto stored = (*this)[row];
  const auto place = std::ranges::find(stored, belief.column, &Neuron::column) - stored.begin();
  if (place == places_) return;
  if (place == heads_[row].count) {
    ++heads_[row].count;
    (*this)[row].back() = {.column = belief.column};
  }
  outputs_[first_place(row) + place] += belief.chance;
}

void Neurons::relax_prices(int passes) {
  const auto event = events().prices.time();
  LargeVector<std::int64_t> next_claims(claims_.size());
  for (int pass = 0; pass <= passes; ++pass) {
    std::ranges::fill(next_claims, 0);
    for (Node row = 0; row < rows_.owned(); ++row) {
      if (is_pinned(row)) continue;
      double sum = heads_[row].rest;
      for (Neuron& one : (*this)[row]) {
        // The first pass only renews the claims. The geometric mean keeps rivals from taking turns.
        const auto rivals = static_cast<float>(claims_[one.column] - in_units(one.claim));
        if (pass > 0) one.discount = std::sqrt(one.discount / (1 + rivals / claim_unit));
        sum += double{one.odds} * one.discount;
      }
      for (Neuron& one : (*this)[row]) {
        const double net = double{one.odds} * one.discount;
        one.claim = partnered * one.odds /
                    (static_cast<float>(sum - net) + no_partner_odds + (1 - partnered) * one.odds);
        one.chance = static_cast<float>(net) / static_cast<float>(sum);
        next_claims[one.column] += in_units(one.claim);
      }
    }
    all_reduce(comm_, std::span(next_claims), MPI_SUM);
    std::swap(claims_, next_claims);
  }
}

double Neurons::total_odds(Node row) const {
  double sum = heads_[row].rest;
  for (const Neuron& one : (*this)[row]) sum += double{one.odds} * one.discount;
  return sum;
}

void Neurons::fit_no_partner_odds(std::span<const Edge> held_out) {
  // Rows are counted in bins of their total odds, so that the sums do not depend on the ranks.
  constexpr int bins = 64;
  constexpr double bins_per_nat = 4;
  using Counts = Eigen::Array<std::int64_t, bins, 1>;
  const auto bin_of = [this](Node row) {
    return std::min<std::int64_t>(bins - 1, std::lround(bins_per_nat * std::log(total_odds(row))));
  };
  Counts all = Counts::Zero();
  Counts known = Counts::Zero();
  for (Node row = 0; row < rows_.owned(); ++row) all[bin_of(row)] += is_pinned(row) ? 0 : 1;
  for (const Edge& anchor : held_out) {
    if (rows_.owns(anchor.from)) ++known[bin_of(anchor.from - rows_.first())];
  }
  for (Counts* counts : {&all, &known}) all_reduce(comm_, std::span(counts->data(), bins), MPI_SUM);
  const Eigen::ArrayXd odds = (Eigen::ArrayXd::LinSpaced(bins, 0, bins - 1) / bins_per_nat).exp();
  const auto missed_share = [&](const Eigen::ArrayXd& rows) {
    return (rows / odds).sum() / rows.sum();
  };
  for (const double tried : odds.head(bins / 2)) {
    no_partner_odds = static_cast<float>(tried - 1);
    if (missed_share(all.cast<double>() * odds / (odds + tried - 1)) <=
        missed_share(known.cast<double>()))
      return;
  }
}

void Neurons::adopt_outputs(float trust) {
  for (Node row = 0; row < rows_.owned(); ++row) {
    if (is_pinned(row)) continue;
    std::size_t place = first_place(row);
    for (Neuron& one : (*this)[row]) one.chance = trust * std::clamp(outputs_[place++], 0.0F, 1.0F);
  }
}

std::vector<Beliefs::OfRow> Neurons::beliefs() const {
  constexpr float faintest_heard = 0.02F;
  std::vector<Beliefs::OfRow> all(rows_.owned());
  for (Node row = 0; row < rows_.owned(); ++row) {
    std::size_t place = first_place(row);
    for (const Neuron& one : (*this)[row]) {
      Marginal belief{one.column, std::min(1.0F, outputs_[place++])};
      if (belief.chance < faintest_heard) continue;
      for (Marginal& held : all[row]) {
        if (belief.chance > held.chance) std::swap(belief, held);
      }
    }
  }
  return all;
}

double Neurons::expected_right() const {
  constexpr float unit = 1 << 16;
  std::int64_t sum = 0;
  for (Node row = 0; row < rows_.owned(); ++row) {
    float best = 0;
    for (const Neuron& one : (*this)[row]) best = std::max(best, one.chance);
    sum += static_cast<std::int64_t>(best * unit);
  }
  return static_cast<double>(all_sum(comm_, sum)) / unit;
}

// Deferred acceptance (Gale and Shapley, 1962), with both sides preferring the higher chance.
MatchResult Neurons::round(int top) const {
  const auto event = events().rounding.time();
  MatchResult result{std::vector<Node>(rows_.owned(), no_node), std::vector<float>(rows_.owned())};
  std::vector<std::int64_t> best_bids(claims_.size());
  std::vector<float> has_partner(rows_.owned(), 1);
  for (Node row = 0; row < rows_.owned(); ++row) {
    if (!is_pinned(row))
      has_partner[row] /= static_cast<float>(1 + no_partner_odds / total_odds(row));
  }
  const auto bid = [&](Node row, float chance) {
    chance *= has_partner[row];
    return std::int64_t{std::bit_cast<std::int32_t>(chance)} << 32 | (rows_.first() + row);
  };
  for (bool has_bid = true; has_bid;) {
    has_bid = false;
    for (Node row = 0; row < rows_.owned(); ++row) {
      Node& partner = result.partners[row];
      float& chance = result.confidence[row];
      if (partner != no_node && best_bids[partner] == bid(row, chance)) continue;
      partner = no_node;
      chance = 0;
      for (const Neuron& one : (*this)[row]) {
        if (std::pair(one.chance, one.column) < std::pair(chance, partner) || one.chance == 0 ||
            bid(row, one.chance) < best_bids[one.column]) {
          continue;
        }
        partner = one.column;
        chance = one.chance;
      }
      if (partner == no_node) continue;
      best_bids[partner] = bid(row, chance);
      has_bid = true;
    }
    all_reduce(comm_, std::span(best_bids), MPI_MAX);
    has_bid = any_rank(comm_, has_bid);
  }
  for (Node row = 0; row < rows_.owned() && top > 1; ++row) {
    for (const Neuron& one : (*this)[row]) {
      if (one.chance > 0) result.alternatives.push_back({row, one.column, one.chance});
    }
  }
  tidy_alternatives(result, top);
  return result;
}

void Neurons::save(CheckpointWriter& checkpoint, const std::string& name) const {
  checkpoint.put_slices(name + ".heads", heads_);
  checkpoint.put_slices(name + ".neurons", neurons_);
  checkpoint.put_slices(name + ".outputs", outputs_);
  checkpoint.put_array(name + ".claims", claims_);
  checkpoint.put(name + ".no_partner_odds", no_partner_odds);
}

void Neurons::restore(const CheckpointReader& checkpoint, const std::string& name) {
  checkpoint.read_slice(name + ".heads", rows_.first(), heads_);
  checkpoint.read_slice(name + ".neurons", first_place(rows_.first()), neurons_);
  checkpoint.read_slice(name + ".outputs", first_place(rows_.first()), outputs_);
  checkpoint.read_slice(name + ".claims", 0, claims_);
  no_partner_odds = checkpoint.get<float>(name + ".no_partner_odds");
}

void set_odds(std::span<float> fields, std::span<Neurons::Candidate> candidates) {
  constexpr float largest_field = 60;
  if (candidates.empty()) return;
  Eigen::Map<Eigen::ArrayXf, Eigen::Aligned16> odds(fields.data(), std::ssize(fields));
  const float excess = std::max(0.0F, odds.head(std::ssize(candidates)).maxCoeff() - largest_field);
  odds = (odds - excess).max(-largest_field / 2).exp();
  for (std::size_t k = 0; k < candidates.size(); ++k) candidates[k].odds = fields[k];
}

}  // namespace fovea::matching::fitted
