#pragma once

#include "matching/grow/prepared_pair.hpp"
#include "matching/task.hpp"

namespace fovea::matching {

/// Stages 2 and 3 for a partitioned pair: each doubtful region goes to one rank, which repairs and
/// settles it with its surroundings held still. Collective.
/// @param[in,out] result What growth found for the owned rows.
/// @param save_context Adds to each checkpoint what the caller needs to come back here.
void refine_regions(const Task& task, const PreparedPair& pair, MatchResult& result,
                    const Run::Save& save_context);

/// The share of the full work that each open row gets. Where many are open it is less, so that the
/// time stays near that of growth.
[[nodiscard]] double affordable_budget(std::int64_t open_rows, Node rows);

/// Whether a checkpoint was written by `refine_regions`.
[[nodiscard]] bool holds_regions(const CheckpointReader& checkpoint);

}  // namespace fovea::matching
