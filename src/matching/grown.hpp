#pragma once

// What the stages share around a first answer.

#include <optional>

#include "matching/stages.hpp"

namespace fovea::matching {

/// Between unrelated thin graphs, trees of wrong pairs fit closely and cover up to this share.
inline constexpr float reach_by_chance = 0.33F;

/// The share of the smaller graph's nodes that have a `confident` partner. Collective.
[[nodiscard]] double confident_share(const Task& task, const MatchResult& result);

/// Of the partitioned pair. Collective.
[[nodiscard]] std::shared_ptr<const PreparedPair> prepare_pair(const Task& task,
                                                               bool ignores_weights = false);

/// Scales the probabilities of the owned rows that are not seeds.
void apply_trust(const Task& task, float trust, MatchResult& result);

/// The answer after each near-symmetry of the two graphs' union. Collective.
[[nodiscard]] std::vector<Rival> symmetric_rivals(const Task& task, const MatchResult& answer);

/// Where the rivals have not been refined and weighed, each is as likely as the answer. Collective.
void share_with_rivals(const Task& task, std::vector<Rival> rivals, MatchResult& result);

void save_rivals(std::span<const Rival> rivals, CheckpointWriter& checkpoint);
[[nodiscard]] std::vector<Rival> load_rivals(const Task& task, const CheckpointReader& checkpoint);

/// What `save_grown` wrote into the checkpoint, which may be null.
[[nodiscard]] std::optional<Grown> load_grown(const Task& task, const CheckpointReader* checkpoint);

}  // namespace fovea::matching
