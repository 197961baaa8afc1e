#pragma once

// What the two pipelines share around growth.

#include "fovea/attention/attention.hpp"
#include "matching/start/search.hpp"
#include "matching/task.hpp"

namespace fovea::matching {

/// Counts a round of growth and shows it.
class GrowthLog {
 public:
  GrowthLog(Run& run, Node rows) : run_(run), rows_(rows) {}
  void add(const Window& window, double sure);

 private:
  Run& run_;
  double rows_;
  double updates_ = 0;
};

/// Searches on rank 0, which must hold `problem` and `start`, and gives each rank its rows.
/// A request to stop drops the search, and saves what `save_before` writes. Collective.
[[nodiscard]] Grown grow_whole(const Task& task, const LocalProblem& problem, const Matching& start,
                               const Run::Save& save_before);

/// The share of the smaller graph's nodes that have a `confident` partner. Collective.
[[nodiscard]] double confident_share(const Task& task, const MatchResult& result);

/// Of the partitioned pair. Collective.
[[nodiscard]] std::shared_ptr<const PreparedPair> prepare_pair(const Task& task);

/// Repairs and settles only what growth has left in doubt. Collective.
[[nodiscard]] MatchResult finish_by_regions(const Task& task, const Grown& grown);

/// Scales the probabilities of the owned rows that are not seeds.
void apply_trust(const Task& task, float trust, MatchResult& result);

/// What `save_grown` wrote into the checkpoint that the run resumes, if anything.
[[nodiscard]] std::optional<Grown> load_grown(const Task& task);

}  // namespace fovea::matching
