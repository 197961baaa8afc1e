#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "matching/graph/local_problem.hpp"

namespace fovea::matching {

/// A matching that keeps every arc, weight and loop, and how far it is forced.
///
/// Nodes of B that nothing tells apart form a class. Every interchangeable node is in it, and on
/// all but a few highly regular graphs no other is, so a confidence errs only on the low side.
struct ExactCopy {
  Matching partners;
  std::vector<Node> class_size;     ///< For each node of B.
  std::vector<Node> next_in_class;  ///< For each node of B; it leads round the class.

  /// The chance that the partner of a node of A is right, which each alternative has too.
  [[nodiscard]] float confidence(Node node) const {
    return 1 / static_cast<float>(class_size[partners[node]]);
  }
  /// Up to `count` other nodes of B that would do as well.
  [[nodiscard]] std::vector<Node> alternatives(Node node, int count) const;
};

struct ExactCopyOptions {
  /// If given, only nodes with equal labels are paired, such as hashes of their attributes.
  std::span<const std::uint64_t> labels_a{};
  std::span<const std::uint64_t> labels_b{};
  std::uint64_t seed = 1;
  std::function<bool()> must_stop{};  ///< Asked now and then, if given.
};

/// Looks for an isomorphism that respects `problem.pinned`, and ignores `problem.bonus`. Graphs
/// whose degrees differ cost one pass. The work is capped at a multiple of the graphs' size, so no
/// answer is no proof that there is none. Serial and repeatable.
[[nodiscard]] std::optional<ExactCopy> find_exact_copy(const LocalProblem& problem,
                                                       const ExactCopyOptions& options = {});

}  // namespace fovea::matching
