// Which replicas a pair needs, and where each starts.
#pragma once

#include <optional>

#include "matching/refine/pool.hpp"

namespace fovea::matching::refining {

/// The best replica's pairs that all replicas of its solution share.
[[nodiscard]] Matching consensus_of(std::span<const Replica> replicas);

/// Nothing if the replicas so far are enough, as one is for a pair with a clear answer.
[[nodiscard]] std::optional<Origin> next_origin(const Model& model, const Symmetry& symmetry,
                                                std::span<const Replica> replicas,
                                                const RefineOptions& options);

/// The work of a further replica, against that of the first.
[[nodiscard]] double replica_budget(Origin origin, const RefineOptions& options);

/// The start of a replica that is `planted` or from `scratch`. Serial.
[[nodiscard]] Matching grown_start(const Model& model, const Symmetry& symmetry, Origin origin,
                                   const Replica& best, std::uint64_t key,
                                   const std::function<bool()>& must_stop);

void save_replicas(std::span<const Replica> replicas, CheckpointWriter& checkpoint);
[[nodiscard]] std::vector<Replica> load_replicas(const CheckpointReader& checkpoint);

}  // namespace fovea::matching::refining
