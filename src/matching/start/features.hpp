#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "core/shared_array.hpp"
#include "matching/copies/marks.hpp"

namespace fovea::matching {

/// What a node's profile is made of.
struct ProfileOptions {
  /// Besides the degrees and weights up to three links away, the shape of a ball of some hundred
  /// nodes. The graph must be held whole.
  bool with_ball_shapes = false;
  bool ignores_weights = false;  ///< Marks then tell only which way arcs run.
  /// Asked now and then. Far profiling takes long, and is left unfinished if it says so.
  std::function<bool()> must_stop = [] { return false; };
};

/// Means of bounded functions of the degrees and marks up to three links away from a node. They
/// are the low terms of an orthogonal expansion of its neighbourhood tree, so they say different
/// things, and they use degrees by quantile, so they survive the loss of edges.
struct ProfileFeatures {
  static constexpr int count = 24;
  /// The last two depend on the node's own degree alone.
  static constexpr int of_own_degree = 2;
  std::array<std::int16_t, count> values{};
};

/// Finds features by passing messages along the links. All operations are collective.
class FeatureFinder {
 public:
  /// What a node tells its neighbours: eight bytes, since they read it at random.
  using Message = std::array<std::uint8_t, 8>;

  FeatureFinder(const Machine& machine, Node most_nodes, const ProfileOptions& options)
      : board_(machine, most_nodes), options_(options) {}

  /// For each owned row.
  [[nodiscard]] LargeVector<ProfileFeatures> of(const Links& links, std::span<const Mark> marks);
  /// For some owned rows, in ascending order, of a copy of the graph in which each link survives
  /// with chance `kept`.
  [[nodiscard]] LargeVector<ProfileFeatures> of_thinned(const Links& links,
                                                        std::span<const Mark> marks, float kept,
                                                        std::span<const Node> rows);

 private:
  /// A rank's rows have neighbours everywhere, so ghosts would outnumber them many times.
  SharedArray<Message> board_;
  const ProfileOptions& options_;
};

}  // namespace fovea::matching
