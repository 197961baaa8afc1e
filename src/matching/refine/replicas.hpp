// Which replicas a pair needs, and where each starts.
#pragma once

#include <optional>

#include "matching/refine/pool.hpp"

namespace fovea::matching::refining {

/// Nothing if the replicas so far are enough, as one is for a pair with a clear answer.
[[nodiscard]] std::optional<Origin> next_origin(const Model& model, const Symmetry& symmetry,
                                                std::span<const Replica> replicas,
                                                const RefineOptions& options);

/// The work of a further replica, against that of the first.
[[nodiscard]] double replica_budget(Origin origin, std::span<const Replica> replicas,
                                    const RefineOptions& options);

/// Whether growth may have been too weak to find all rivals of a matching that refinement has made
/// good.
[[nodiscard]] bool may_hide_symmetry(const Model& model, std::span<const Replica> replicas,
                                     const RefineOptions& options);

/// The start of a replica that is `planted` or from `scratch`. Serial.
[[nodiscard]] Matching grown_start(const Model& model, const Symmetry& symmetry, Origin origin,
                                   const Replica& best, std::uint64_t key,
                                   const std::function<bool()>& must_stop);

/// @param rivals The starts that wait for their turn.
void save_replicas(std::span<const Replica> replicas, std::span<const Matching> rivals,
                   CheckpointWriter& checkpoint);
void load_replicas(const CheckpointReader& checkpoint, std::vector<Replica>& replicas,
                   std::vector<Matching>& rivals);

}  // namespace fovea::matching::refining
