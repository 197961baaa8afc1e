#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "fovea/core/partition.hpp"

namespace fovea::matching {

/// Union and find. A set's root is its smallest member.
class DisjointSets {
 public:
  explicit DisjointSets(std::size_t count) : parent_(count) {
    std::iota(parent_.begin(), parent_.end(), 0);
  }
  [[nodiscard]] Node root(Node member) {
    while (parent_[member] != member) member = parent_[member] = parent_[parent_[member]];
    return member;
  }
  void unite(Node first, Node second) {
    first = root(first);
    second = root(second);
    parent_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<Node> parent_;
};

}  // namespace fovea::matching
