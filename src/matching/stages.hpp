#pragma once

// The stages that take the two graphs as noisy copies of one parent, at every size.
//
//     Grown grown = grow(task, Starts::search, task.run.resumed());
//     return refine(task, grown);
//
// Both take checkpoints and go on from them, and all that is here is collective.

#include <memory>

#include "matching/grow/census.hpp"
#include "matching/task.hpp"

namespace fovea::matching {

class PreparedPair;

enum class Starts {
  one,     ///< One growth, from seeds, start, the clues' favoured pairs and hubs.
  search,  ///< Further growths too, until one explains the pair or the effort is spent.
};

/// A first answer for the owned rows. Only `result` is needed, so any method can make one.
struct Grown {
  MatchResult result;
  Census census{};  ///< Of the growth that gave it.
  /// The chance that it is right as a whole, given the other growths that fitted as well.
  float trust = 1;
  /// Whether its sure rows alone prove that the graphs are related, as they cannot in clusters.
  bool is_proof = false;
  bool is_fitted = false;        ///< It comes from the fitted field, and not from growth.
  bool is_confirmed = false;     ///< Growths from other starts would come to the same.
  bool ignores_weights = false;  ///< They misled growth.
  /// What growth prepared and `refine` would prepare again; may be reset to free its memory.
  std::shared_ptr<const PreparedPair> prepared{};
};

/// Belief propagation from the chosen starts.
/// @param resumed The run's checkpoint, or null to start afresh. If it holds a Grown, from `refine`
/// or `save_grown`, that is the answer, whoever made it.
[[nodiscard]] Grown grow(const Task& task, Starts starts, const CheckpointReader* resumed);

/// Repairs and samples what is in doubt, pools replicas and rivals, and gives each row its
/// confidence. If the time limit has cut any stage, the run is then marked as timed out.
[[nodiscard]] MatchResult refine(const Task& task, const Grown& grown);

/// What `refine` does where little is in doubt or the pair is too large to hold: it repairs and
/// samples regions, with the rest held still.
[[nodiscard]] MatchResult refine_by_regions(const Task& task, const Grown& grown);

/// For the checkpoints of a stage between the two.
void save_grown(const Task& task, const Grown& grown, CheckpointWriter& checkpoint);

/// Whether every rank can afford to hold both graphs, and the effort to refine all of their rows.
[[nodiscard]] bool is_held_whole(const Graph& a, const Graph& b, const MatchOptions& options);

/// The ends of arcs that a graph's links have, on all ranks.
[[nodiscard]] std::int64_t entries_of(const Graph& graph);

}  // namespace fovea::matching
