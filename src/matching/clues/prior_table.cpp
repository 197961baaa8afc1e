#include "matching/clues/prior_table.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace fovea::matching {
namespace {

/// The priors of the owned rows, by row and column, each pair once.
std::vector<Prior> owned_priors(MPI_Comm comm, const Partition& rows, std::span<const Prior> any) {
  Outbox<Prior> outbox(rows.ranks());
  for (const Prior& prior : any) outbox[rows.owner(prior.a)].push_back(prior);
  auto priors = exchange(comm, outbox);
  std::ranges::sort(priors, [](const Prior& x, const Prior& y) {
    return std::tie(x.a, x.b, y.score) < std::tie(y.a, y.b, x.score);
  });
  const auto same_pair = [](const Prior& x, const Prior& y) { return x.a == y.a && x.b == y.b; };
  priors.erase(std::unique(priors.begin(), priors.end(), same_pair), priors.end());
  return priors;
}

}  // namespace

PriorTable::PriorTable(const Machine& machine, const Partition& rows, Node columns,
                       std::span<const Prior> any) {
  const auto priors = owned_priors(machine.comm, rows, any);
  std::vector<double> totals(rows.owned());
  std::vector<std::int64_t> ends(rows.owned());
  double largest = std::numeric_limits<double>::min();
  for (const Prior& prior : priors) largest = std::max(largest, std::abs(prior.score));
  largest = all_max(machine.comm, largest);
  for (const Prior& prior : priors) {
    totals[prior.a - rows.first()] += std::abs(prior.score) / largest;
    ++ends[prior.a - rows.first()];
  }
  std::vector<Entry> entries;
  for (const Prior& prior : priors) {
    // A row whose scores are all low is less sure of them.
    const double share =
        std::abs(prior.score) / largest / std::max(1.0, totals[prior.a - rows.first()]);
    const double nats = std::copysign(std::log1p(columns * share), prior.score);
    entries.push_back({prior.b, static_cast<float>(nats)});
  }
  std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::plus{},
                      sum_before(machine.comm, std::ssize(priors)));
  ends_.emplace(machine, ends);
  entries_.emplace(machine, entries);
}

std::span<const PriorTable::Entry> PriorTable::entries_of(Node row) const {
  const std::int64_t start = row == 0 ? 0 : (*ends_)[row - 1];
  return entries_->values().subspan(start, (*ends_)[row] - start);
}

float PriorTable::operator()(Node row, Node column) const {
  const auto entries = entries_of(row);
  const auto at = std::ranges::lower_bound(entries, column, {}, &Entry::column);
  return at != entries.end() && at->column == column ? at->nats : 0;
}

void PriorTable::add_favoured(Node row, std::size_t count, std::vector<Node>& columns) const {
  const auto entries = entries_of(row);
  std::vector<Entry> best(std::min(count, entries.size()));
  std::ranges::partial_sort_copy(entries, best, std::greater{}, &Entry::nats, &Entry::nats);
  for (const Entry& entry : best) {
    if (entry.nats > 0) columns.push_back(entry.column);
  }
}

}  // namespace fovea::matching
