#pragma once

#include <optional>
#include <span>
#include <vector>

#include "fovea/core/shared_array.hpp"
#include "fovea/matching/knowledge.hpp"

namespace fovea::matching {

/// A user's scores as log-likelihood ratios, held once on each node. Half of a row's belief is
/// shared out among its columns by their scores, and the other half evenly over all columns.
class PriorTable {
 public:
  /// Collective. Of a pair that is scored twice, the higher score counts.
  PriorTable(const Machine& machine, const Partition& rows, Node columns,
             std::span<const Prior> any);

  [[nodiscard]] float operator()(Node row, Node column) const;
  /// Adds up to `count` of the row's best columns.
  void add_favoured(Node row, std::size_t count, std::vector<Node>& columns) const;

 private:
  struct Entry {
    Node column;
    float nats;
  };

  [[nodiscard]] std::span<const Entry> entries_of(Node row) const;

  std::optional<SharedArray<std::int64_t>> ends_;
  std::optional<SharedArray<Entry>> entries_;
};

}  // namespace fovea::matching
