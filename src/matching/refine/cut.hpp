#pragma once

#include <vector>

#include "matching/grow/prepared_pair.hpp"
#include "matching/task.hpp"

namespace fovea::matching {

/// A node of a region, or a matched neighbour of one, with all that the region needs of it.
struct Member {
  Node region;
  Node node;
  Node degree;
  Node partner;
  float loop;
  bool is_open;  ///< If not, it stays with its partner.
};

/// A link from an open node of a region.
struct MemberLink {
  Node region;
  Node from;
  Node to;
  LinkWeights weights;
};

/// One graph's part of some regions, by region and then by node.
struct RegionSide {
  std::vector<Member> members;
  std::vector<MemberLink> links;
  std::int64_t whole_links = 0;  ///< The sum of the whole graph's degrees.
};

/// The regions that this rank is to solve: those whose number it has, modulo the rank count.
struct Regions {
  Node count = 0;
  Node first_loose = 0;        ///< From here on, they hold components that hang on no settled pair.
  std::int64_t open_rows = 0;  ///< In all regions.
  RegionSide a;
  RegionSide b;
};

/// Deals the open rows, their columns and the free columns out into regions. Open nodes that are
/// linked stay together, as do those that hang on the same settled pair, in either graph, and
/// larger components of one shape. The regions do not depend on the rank count. Collective.
[[nodiscard]] Regions cut_regions(const Task& task, const Links& b, std::span<const Node> partners,
                                  std::span<const char> open);

/// Makes each region of the given columns and of their rows, of which only seeds stay. Collective.
/// @param region_of For every column, a number below `count` or `no_node`.
[[nodiscard]] Regions cut_by_columns(const Task& task, std::span<const Node> partners,
                                     std::span<const Node> region_of, Node count);

}  // namespace fovea::matching
