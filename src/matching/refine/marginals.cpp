#include "matching/refine/marginals.hpp"

#include <numeric>

#include "fovea/core/comm.hpp"

namespace fovea::matching::refining {
namespace {

void merge_votes(std::vector<PairCount>& votes) {
  std::ranges::sort(
      votes, {}, [](const PairCount& vote) { return std::int64_t{vote.row} << 32 | vote.column; });
  std::size_t size = 0;
  for (const PairCount& vote : votes) {
    if (size > 0 && votes[size - 1].row == vote.row && votes[size - 1].column == vote.column) {
      votes[size - 1].count += vote.count;
    } else {
      votes[size++] = vote;
    }
  }
  votes.resize(size);
}

/// Counts samples as runs, so that a row that stays put costs one vote in all.
class SampleCounter {
 public:
  explicit SampleCounter(const Symmetry& symmetry)
      : symmetry_(symmetry), runs_(symmetry.rows.leader.size()) {}

  void count(const Pairing& sample) {
    for (Node row = 0; row < std::ssize(runs_); ++row) {
      // A pair that nothing speaks for is wherever the last move happened to leave it.
      const Pairing::Holding& held = sample.holding(row);
      const bool counts = held.arcs > 0 || held.score > 0 || sample.model().a.pinned[row] != 0;
      const Node orbit = counts ? symmetry_.columns.leader[sample.column_of(row)] : no_node;
      if (orbit != runs_[row].column) {
        close(runs_[row]);
        runs_[row] = {symmetry_.rows.leader[row], orbit, 0};
      }
      ++runs_[row].count;
    }
  }

  std::vector<PairCount> finish() {
    for (const PairCount& run : runs_) close(run);
    merge_votes(votes_);
    return std::move(votes_);
  }

 private:
  void close(const PairCount& run) {
    if (run.column != no_node) votes_.push_back(run);
  }

  const Symmetry& symmetry_;
  std::vector<PairCount> runs_;
  std::vector<PairCount> votes_;
};

}  // namespace

void sample_chains(const Workspace& space, const Symmetry& symmetry, const ChainPlan& plan,
                   int first, int last, SampleCounts& counts) {
  Pairing& pairing = *space.pairing;
  Sampler& sampler = *space.sampler;
  const Partition mine = Partition::even(space.comm, last - first);
  SampleCounter counter(symmetry);
  std::int64_t samples = 0;
  for (Node chain = mine.first(); chain < mine.first() + mine.owned(); ++chain) {
    sampler.begin(pairing.model().free_rows, pairing.model().free_columns,
                  keyed_bits(space.key, first + chain));
    if (!counts.doubtful.empty()) sampler.attend_to(counts.doubtful);
    for (int cycle = 0; cycle < plan.cycles; ++cycle) {
      sampler.anneal(plan.melting);
      for (int sample = 0; sample < plan.samples && !sampler.interrupted(); ++sample, ++samples) {
        sampler.anneal(plan.between_samples);
        counter.count(pairing);
      }
    }
    pairing.return_to_base();
  }
  counts.samples += all_sum(space.comm, samples);
  counts.add(all_gather(space.comm, counter.finish()));
}

void SampleCounts::add(std::span<const PairCount> more, std::int64_t factor) {
  for (const auto& [row, column, count] : more) votes.push_back({row, column, count * factor});
  merge_votes(votes);
}

SampleCounts single_sample(const Pairing& pairing, const Symmetry& symmetry) {
  SampleCounter counter(symmetry);
  counter.count(pairing);
  return {1, counter.finish()};
}

void mark_doubtful(const Pairing& pairing, const Symmetry& symmetry, SampleCounts& counts) {
  const Marginals marginals(symmetry, counts);
  counts.doubtful.assign(pairing.matching().size(), 0);
  for (const Node row : pairing.model().free_rows) {
    const Node column = pairing.column_of(row);
    const auto orbit = static_cast<float>(column == no_node ? 0 : symmetry.columns.size[column]);
    counts.doubtful[row] = orbit == 0 || orbit * marginals(row, column) < 0.999F ? 1 : 0;
  }
}

Marginals::Marginals(const Symmetry& symmetry, const SampleCounts& counts)
    : symmetry_(&symmetry), offsets_(symmetry.rows.leader.size() + 1) {
  for (const auto& [row, column, count] : counts.votes) {
    const double pairs = 1.0 * symmetry.rows.size[row] * symmetry.columns.size[column];
    const double share = static_cast<double>(count) / static_cast<double>(counts.samples);
    choices_.push_back({column, static_cast<float>(share / pairs)});
    ++offsets_[row + 1];
  }
  std::partial_sum(offsets_.begin(), offsets_.end(), offsets_.begin());
}

std::span<const Marginals::Choice> Marginals::choices(Node row) const {
  const Node leader = symmetry_->rows.leader[row];
  return {choices_.data() + offsets_[leader], choices_.data() + offsets_[leader + 1]};
}

float Marginals::operator()(Node row, Node column) const {
  const std::span<const Choice> seen = choices(row);
  const Node orbit = symmetry_->columns.leader[column];
  const auto found = std::ranges::lower_bound(seen, orbit, {}, &Choice::column);
  return found != seen.end() && found->column == orbit ? found->probability : 0;
}

}  // namespace fovea::matching::refining
