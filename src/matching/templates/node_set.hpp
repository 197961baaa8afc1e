// Sets of a template's nodes, a bit for each.
#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "fovea/core/partition.hpp"

namespace fovea::matching::templates {

using NodeSet = std::span<std::uint64_t>;
using ConstNodeSet = std::span<const std::uint64_t>;

[[nodiscard]] inline bool has(ConstNodeSet set, Node node) {
  return (set[node >> 6] >> (node & 63) & 1) != 0;
}
inline void put(NodeSet set, Node node) { set[node >> 6] |= std::uint64_t{1} << (node & 63); }
inline void drop(NodeSet set, Node node) { set[node >> 6] &= ~(std::uint64_t{1} << (node & 63)); }
inline void unite(NodeSet set, ConstNodeSet other) {
  for (std::size_t word = 0; word < set.size(); ++word) set[word] |= other[word];
}
inline void intersect(NodeSet set, ConstNodeSet other) {
  for (std::size_t word = 0; word < set.size(); ++word) set[word] &= other[word];
}

/// Visits the members of both sets. `visit` may drop the node that it is given.
template <class Visit>
void for_each_common(ConstNodeSet set, ConstNodeSet other, Visit visit) {
  for (std::size_t word = 0; word < set.size(); ++word) {
    for (std::uint64_t bits = set[word] & other[word]; bits != 0; bits &= bits - 1) {
      visit(static_cast<Node>(64 * word) + std::countr_zero(bits));
    }
  }
}
template <class Visit>
void for_each_member(ConstNodeSet set, Visit visit) {
  for_each_common(set, set, visit);
}

/// A row of sets, all empty at first.
class NodeSets {
 public:
  NodeSets(std::size_t count, Node nodes) : words_((nodes + 63) / 64), bits_(count * words_) {}

  [[nodiscard]] NodeSet operator[](std::size_t k) { return {bits_.data() + k * words_, words_}; }
  [[nodiscard]] ConstNodeSet operator[](std::size_t k) const {
    return {bits_.data() + k * words_, words_};
  }
  [[nodiscard]] std::size_t words() const { return words_; }
  [[nodiscard]] ConstNodeSet all() const { return bits_; }

 private:
  std::size_t words_;
  std::vector<std::uint64_t> bits_;
};

}  // namespace fovea::matching::templates
