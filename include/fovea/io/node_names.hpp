#pragma once

#include <mpi.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "fovea/core/graph.hpp"
#include "fovea/io/string_list.hpp"

namespace fovea {

struct NameDirectory;

/// The names of a graph's nodes, spread over the ranks. Copies share their storage.
class NodeNames {
 public:
  NodeNames() = default;

  /// Node i is called `first + i`. Needs no storage and no communication.
  NodeNames(Node count, std::int64_t first) : count_(count), first_(first) {}

  explicit NodeNames(std::shared_ptr<const NameDirectory> directory);

  [[nodiscard]] Node size() const { return count_; }

  /// Collective. The node of each name that this rank asks for, or no_node.
  [[nodiscard]] std::vector<Node> find(const StringList& names) const;

  /// Collective. The name of each node that this rank asks for; empty for a negative id.
  [[nodiscard]] StringList names_of(std::span<const Node> nodes) const;

 private:
  Node count_ = 0;
  std::int64_t first_ = 0;
  std::shared_ptr<const NameDirectory> directory_;
};

}  // namespace fovea
