#include "fovea/matching/evaluation.hpp"

#include <algorithm>
#include <array>

#include "core/exact_sum.hpp"
#include "fovea/core/comm.hpp"

#include "matching/graph/sorted.hpp"

namespace fovea::matching {
namespace {

/// The edges of the bins. They are compared as floats, so that 0.95 falls into the last.
constexpr std::array calibration_percents{0, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 100};

double share_of(MPI_Comm comm, std::int64_t mine, std::int64_t all) {
  return static_cast<double>(all_sum(comm, mine)) /
         static_cast<double>(std::max<std::int64_t>(all, 1));
}

class CalibrationTally {
 public:
  void add(float confidence, bool right) {
    std::size_t bin = bins_.size() - 1;
    while (bin > 0 && confidence < static_cast<float>(calibration_percents[bin] / 100.0)) --bin;
    ++bins_[bin].nodes;
    bins_[bin].right += right ? 1 : 0;
    bins_[bin].confidence.add(confidence);
  }

  [[nodiscard]] std::vector<CalibrationBin> table(MPI_Comm comm) {
    std::vector<CalibrationBin> table;
    for (std::size_t k = 0; k < bins_.size(); ++k) {
      const std::int64_t nodes = all_sum(comm, bins_[k].nodes);
      if (nodes == 0) continue;
      table.push_back({calibration_percents[k] / 100.0, calibration_percents[k + 1] / 100.0, nodes,
                       bins_[k].confidence.total(comm) / static_cast<double>(nodes),
                       share_of(comm, bins_[k].right, nodes)});
    }
    return table;
  }

 private:
  struct Bin {
    std::int64_t nodes = 0;
    std::int64_t right = 0;
    ExactSum confidence;
  };
  std::array<Bin, calibration_percents.size() - 1> bins_{};
};

/// The partner goes before the alternatives that are no likelier.
void rank_candidates(const MatchResult& result, Node row, std::vector<Node>& columns) {
  const auto others = entries_with(result.alternatives, row, &Alternative::row);
  std::ptrdiff_t likelier = 0;
  columns.clear();
  for (const Alternative& other : others) {
    columns.push_back(other.column);
    if (!result.confidence.empty() && other.probability > result.confidence[row]) ++likelier;
  }
  if (result.partners[row] != no_node)
    columns.insert(columns.begin() + likelier, result.partners[row]);
}

}  // namespace

Evaluation evaluate(MPI_Comm comm, const MatchResult& result, const Truth& truth,
                    std::span<const Node> seeds) {
  std::int64_t known = 0;
  std::int64_t right = 0;
  std::int64_t evaluated = 0;
  std::int64_t first = 0;
  std::int64_t among_ten = 0;
  ExactSum reciprocal_ranks;
  CalibrationTally calibration;
  std::vector<Node> candidates;
  for (auto next = truth.begin(); next != truth.end();) {
    const Node row = next->row;
    const std::span pairs(
        next, std::find_if(next, truth.end(), [&](TruePair pair) { return pair.row != row; }));
    next += std::ssize(pairs);
    const auto is_true = [&](Node column) {
      return std::ranges::binary_search(pairs, TruePair{row, column});
    };
    ++known;
    right += is_true(result.partners[row]) ? 1 : 0;
    if (!seeds.empty() && seeds[row] != no_node) continue;
    ++evaluated;
    if (result.partners[row] != no_node && !result.confidence.empty()) {
      calibration.add(result.confidence[row], is_true(result.partners[row]));
    }
    rank_candidates(result, row, candidates);
    const auto rank = std::ranges::find_if(candidates, is_true) - candidates.begin() + 1;
    if (rank > std::ssize(candidates)) continue;
    first += rank == 1 ? 1 : 0;
    among_ten += rank <= 10 ? 1 : 0;
    reciprocal_ranks.add(1.0 / static_cast<double>(rank));
  }
  evaluated = all_sum(comm, evaluated);
  return {.accuracy = share_of(comm, right, all_sum(comm, known)),
          .evaluated = evaluated,
          .hits_at_1 = share_of(comm, first, evaluated),
          .hits_at_10 = share_of(comm, among_ten, evaluated),
          .mrr = reciprocal_ranks.total(comm) /
                 static_cast<double>(std::max<std::int64_t>(evaluated, 1)),
          .calibration = calibration.table(comm)};
}

}  // namespace fovea::matching
