#pragma once

#include <algorithm>
#include <numeric>

#include "fovea/core/comm.hpp"
#include "fovea/matching/generate.hpp"
#include "fovea/matching/match.hpp"
#include "fovea/matching/score.hpp"
#include "matching/stages.hpp"

namespace fovea::matching::cases {

inline MatchResult solved(const GraphPair& pair, const MatchOptions& options,
                          const Knowledge& knowledge = {}) {
  Run run(pair.a.comm);
  return match(pair.a, pair.b, knowledge, options, run);
}

/// Takes even a small pair the way that large ones go.
inline MatchResult solved_by_regions(const GraphPair& pair, const MatchOptions& options, Run& run) {
  const LinkKind kind{pair.a.directed, pair.a.weighted};
  const Machine machine{run.comm(), options.ranks_per_node};
  const Links a(pair.a, kind);
  const Links b(pair.b, kind);
  const Knowledge knowledge;
  Clues clues(machine, a, b, knowledge);
  const Task task{machine, pair.a, pair.b, a, b, knowledge, clues, options, run};
  return refine_by_regions(task, grow(task, Starts::search, run.resumed()));
}

inline MatchResult solved_by_regions(const GraphPair& pair, const MatchOptions& options) {
  Run run(pair.a.comm);
  return solved_by_regions(pair, options, run);
}

/// With as little refinement after growth as there can be.
inline MatchResult barely_refined(const GraphPair& pair) {
  return solved_by_regions(pair, {.effort = Effort::fast});
}

inline double share_right(const GraphPair& pair, const MatchResult& result) {
  return accuracy(pair.a.comm, result.partners, pair.truth);
}

inline double mean_confidence(const GraphPair& pair, const MatchResult& result) {
  const double sum = std::reduce(result.confidence.begin(), result.confidence.end(), 0.0);
  const auto paired = std::ssize(pair.truth) - std::ranges::count(pair.truth, no_node);
  return all_sum(pair.a.comm, sum) / static_cast<double>(all_sum(pair.a.comm, paired));
}

inline bool is_one_to_one(MPI_Comm comm, const MatchResult& result) {
  auto columns = all_gather(comm, result.partners);
  std::erase(columns, no_node);
  std::ranges::sort(columns);
  return std::ranges::adjacent_find(columns) == columns.end();
}

/// The true pairs of every `stride`th node.
inline std::vector<Node> some_truth(const GraphPair& pair, Node stride) {
  std::vector<Node> known = pair.truth;
  for (Node row = 0; row < std::ssize(known); ++row) {
    if ((pair.a.rows.first() + row) % stride != 0) known[row] = no_node;
  }
  return known;
}

}  // namespace fovea::matching::cases
