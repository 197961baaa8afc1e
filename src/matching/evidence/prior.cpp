#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "matching/evidence/clue_kinds.hpp"

namespace fovea::matching::fitted {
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

/// The geometric mean of the sizes of the scores that are not 0.
double typical_size(MPI_Comm comm, std::span<const Prior> priors) {
  constexpr double fixed_point = 1 << 16;
  std::int64_t sum = 0;
  std::int64_t count = 0;
  for (const Prior& prior : priors) {
    if (prior.score == 0) continue;
    sum += std::llround(fixed_point * std::log(std::abs(prior.score)));
    ++count;
  }
  sum = all_sum(comm, sum);
  count = std::max<std::int64_t>(1, all_sum(comm, count));
  return std::exp(static_cast<double>(sum) / fixed_point / static_cast<double>(count));
}

class PriorClue final : public SimilarityClue {
 public:
  PriorClue(const ClueContext& pair, std::span<const Prior> any) {
    const Partition& rows = pair.a.rows;
    MPI_Comm comm = pair.machine.comm;
    const auto priors = owned_priors(comm, rows, any);
    // Scores such as BLAST's span orders of magnitude, where only their ratios mean something.
    const double typical = typical_size(comm, priors);
    const auto compressed = [&](const Prior& prior) {
      return std::asinh(std::clamp(prior.score / typical, -1e300, 1e300));
    };
    double largest = std::numeric_limits<double>::min();
    for (const Prior& prior : priors) largest = std::max(largest, std::abs(compressed(prior)));
    largest = all_max(comm, largest);

    std::vector<std::int64_t> ends(rows.owned());
    std::vector<Scored> entries;
    for (const Prior& prior : priors) {
      ++ends[prior.a - rows.first()];
      entries.push_back({prior.b, static_cast<float>(compressed(prior) / largest)});
    }
    std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::plus{},
                        sum_before(comm, std::ssize(priors)));
    ends_.emplace(pair.machine, ends);
    entries_.emplace(pair.machine, entries);
    std::vector<Hits> hits;
    hits.reserve(rows.owned());
    for (Node row = 0; row < rows.owned(); ++row)
      hits.push_back(best_hits(entries_of(rows.first() + row)));
    set_hits(pair.machine, hits, pair.b.rows.total());
  }

  [[nodiscard]] std::string name() const override { return "prior"; }
  [[nodiscard]] std::span<const float> default_weights() const override { return weights; }

  void describe(Node row, std::span<const Node> columns, Features out) override {
    SimilarityClue::describe(row, columns, out);
    out.col(shared_features) = (out.col(1) > 0).cast<float>();
  }

 private:
  static constexpr std::array<float, shared_features + 1> weights{1};

  [[nodiscard]] std::span<const Scored> entries_of(Node row) const {
    const std::int64_t start = row == 0 ? 0 : (*ends_)[row - 1];
    return entries_->values().subspan(start, (*ends_)[row] - start);
  }

  void similarities(Node row, std::span<const Node> columns, float* out) const override {
    const auto entries = entries_of(row);
    for (const Node column : columns) {
      const auto at = std::ranges::lower_bound(entries, column, {}, &Scored::column);
      *out++ = at != entries.end() && at->column == column ? at->score : 0;
    }
  }

  std::optional<SharedArray<std::int64_t>> ends_;
  std::optional<SharedArray<Scored>> entries_;
};

}  // namespace

std::unique_ptr<Clue> make_prior_clue(const ClueContext& pair, std::span<const Prior> any) {
  return std::make_unique<PriorClue>(pair, any);
}

}  // namespace fovea::matching::fitted
